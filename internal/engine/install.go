package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/verify"
)

// install is all or nothing: whatever fails the run also undoes it.
func (r *run) install(m manager.Manager) (result report.Result, err error) {
	if err := r.findKubelet(m); err != nil {
		return result, err
	}
	p, lost, err := r.planInstall(m)
	if err != nil {
		return result, err
	}
	redefined, err := r.redefines(m, p)
	if err != nil {
		return result, err
	}
	request := verify.Request{Guest: r.g, Manager: m, Spec: r.Spec, Journal: r.journal, Redefined: redefined}
	if r.DryRun {
		request.Guest, request.Spec.VerifyMethod = p.After, string(report.Static)
	}
	if r.DryRun || len(p.Changes) == 0 {
		result, err = verify.Run(request)
	} else if err = r.apply(p); err == nil {
		result, err = r.reloadAndVerify(request)
	}
	if err == nil && result.ExitStatus() == report.ExitOK {
		err = r.journal.Commit()
	}
	if !r.DryRun && (err != nil || result.ExitStatus() != report.ExitOK) {
		undone, undoErr := r.rollBack(m)
		result.RolledBack, result.RestartRequired = undone && len(p.Changes) > 0, false
		return result, errors.Join(err, undoErr)
	}
	if redefined && result.Method == report.Static {
		result.RestartRequired = r.kubeletIsWorking()
	}
	result.Changes = r.describe(p)
	if result.Changed = len(result.Changes) > 0; result.Changed {
		lost.addTo(&result)
	}
	return result, err
}

// reloadAndVerify spends as little time as it can on the reload, which is the slowest step.
func (r *run) reloadAndVerify(request verify.Request) (report.Result, error) {
	if r.Spec.VerifyMethod == string(report.Static) {
		reloaded := make(chan error, 1)
		go func() { reloaded <- r.reload(request.Manager) }()
		result, err := verify.Run(request)
		return result, errors.Join(err, <-reloaded)
	}
	// A live probe reloads for itself.
	result, err := verify.Run(request)
	if err == nil && result.Method != report.Live {
		err = r.reload(request.Manager)
	}
	return result, err
}

// findKubelet prefers the kubelet that the service runs now, if the options name none.
func (r *run) findKubelet(m manager.Manager) error {
	found, err := kubelet.Find(r.g, r.Spec.KubeletPath, r.Spec.InstallPath)
	if r.Spec.KubeletPath == "" && !r.g.Files.Same(r.g.Files.Dir(found), r.Spec.InstallPath) {
		if current, resolveErr := m.Resolve(r.g, r.Spec); resolveErr == nil && current.Reach == manager.Kubelet {
			found, err = current.Program, nil
		}
	}
	if r.Spec.KubeletPath = found; err != nil || !r.Spec.KubeletConfig.IsSet() {
		return err
	}
	if minor := kubelet.Minor(r.g, found); minor != 0 && minor < kubeletconfig.MinDropInMinor {
		return fmt.Errorf("kubelet_config needs --config-dir, and so kubelet 1.%d or newer, but %s is 1.%d; upgrade it, or use extra_args",
			kubeletconfig.MinDropInMinor, found, minor)
	}
	return nil
}

// redefines reports whether a plan changes what a running kubelet was started with.
func (r *run) redefines(m manager.Manager, p *plan.Plan) (bool, error) {
	if len(p.Changes) == 0 || !r.g.Booted {
		return false, nil
	}
	before, errBefore := m.Resolve(r.g, r.Spec)
	after, errAfter := m.Resolve(p.After, r.Spec)
	config, _ := kubeletconfig.Load(p.After.Files, after.Args)
	inputs := slices.Concat(before.Inputs, after.Inputs, config.Read)
	return before.Manager != after.Manager || before.Launcher != after.Launcher ||
		slices.ContainsFunc(inputs, p.Touches), errors.Join(errBefore, errAfter)
}

func (r *run) kubeletIsWorking() bool {
	running, _ := kubelet.Working(r.g, cmp.Or(r.Spec.KubeletPath, r.g.Files.Executable("kubelet")))
	return running != nil
}
