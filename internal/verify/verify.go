// Package verify decides whether kubeadm's flags reach kubelet, and says what
// else is wrong with the service.
package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// Request is one verification.
type Request struct {
	Guest   *guest.Guest
	Manager manager.Manager
	Spec    spec.Spec
	// Journal records a live probe's swaps.
	Journal *plan.Journal
	// Redefined says that this run has just changed how kubelet starts.
	Redefined bool
}

type verification struct {
	Request
	result report.Result
	file   flagsFile
	canary probe.Canary
	// today is the service with the guest's own flags file, and trial with the canary.
	today, trial manager.Definition
	// kubelets lists the programs that the service might run, likeliest first.
	kubelets []string
	// args is the next start's command line, if argsKnown.
	args      []flags.Word
	argsKnown bool
	// afterFile lists the arguments that come after the flags file's, and so can override them.
	afterFile []string
}

// Run verifies by the method that the spec and the guest call for.
func Run(request Request) (report.Result, error) {
	v := &verification{Request: request, canary: probe.NewCanary()}
	if err := v.resolve(); err != nil {
		return v.result, err
	}
	method, running, err := v.chooseMethod()
	if err != nil {
		return v.result, err
	}
	v.result = report.Result{Method: method, ServiceManager: v.today.Manager, FlagsFile: v.Spec.FlagsFile}
	v.result.Add(v.today.Findings...)
	if method == report.Live {
		err = v.judgeLive()
	} else {
		v.judgeStatic()
	}
	if err != nil {
		return v.result, err
	}
	shown := v.args
	if method == report.Running {
		shown = v.judgeRunning(running)
	}
	if v.argsKnown {
		v.checkArgs()
	}
	v.checkRequirements(shown)
	v.explain(shown)
	return v.result, nil
}

func (v *verification) resolve() (err error) {
	if v.file, err = readFlagsFile(v.Guest, v.Spec.FlagsFile); err != nil {
		return err
	}
	// Sharing a rehearsal reads each file once. kubeadm writes its file before it starts the service.
	g := v.Guest.Rehearsal()
	if v.today, err = v.resolveWith(g, v.file.orEmpty()); err != nil {
		return err
	}
	if v.trial, err = v.resolveWith(g, v.canary.File(v.canary.Awkward...)); err != nil {
		return err
	}
	v.kubelets = v.trial.Kubelets
	if found, err := kubelet.Find(v.Guest, v.Spec.KubeletPath, v.Spec.InstallPath); err == nil && v.trial.Reach != manager.Kubelet {
		v.kubelets = append(v.kubelets, found)
	}
	// A recorder in a wrapper's place would see the flags before the wrapper could drop them.
	v.kubelets = slices.DeleteFunc(v.kubelets, func(program string) bool { return manager.IsWrapper(v.Guest, program) })
	return nil
}

// resolveWith takes nil for the guest's own file.
func (v *verification) resolveWith(g *guest.Guest, content []byte) (_ manager.Definition, err error) {
	if content != nil {
		if g, err = g.Supposing(v.Spec.FlagsFile, content); err != nil {
			return manager.Definition{}, err
		}
	}
	return v.Manager.Resolve(g, v.Spec)
}

func (v *verification) chooseMethod() (report.Method, *process.Process, error) {
	asked := report.Method(v.Spec.VerifyMethod)
	if asked == report.Static {
		return report.Static, nil, nil
	}
	booted := manager.Runs(v.Manager, v.Guest)
	var running *process.Process
	if booted {
		var err error
		if running, err = kubelet.Working(v.Guest, v.kubeletName()); err != nil {
			return "", nil, err
		}
	}
	var noLive error
	switch {
	case !booted:
		noLive = fmt.Errorf("%s is not running this guest, as in a chroot or an image tree; use static", v.Manager.Name())
	case v.Guest.Joined():
		noLive = errors.New("this node has joined a cluster, and a probe would interrupt it; use running or static")
	case running != nil:
		noLive = errors.New("kubelet is running, and a probe would interrupt it; stop it, or use running or static")
	case len(v.kubelets) == 0:
		noLive = errors.New("there is no kubelet for the recorder to stand in for; install kubelet, or set kubelet_path")
	}
	switch {
	case asked == report.Live && noLive != nil:
		return "", nil, fmt.Errorf("verify_method: live is impossible: %w", noLive)
	case asked == report.Running && running == nil:
		return "", nil, errors.New("verify_method: running is impossible: no kubelet is running here; start it, or use static")
	case running != nil:
		return report.Running, running, nil
	case noLive != nil:
		return report.Static, nil, nil
	}
	if err := v.Guest.CheckPrivileges(); err != nil {
		return "", nil, fmt.Errorf("cannot run the live probe: %w; or set verify_method to static", err)
	}
	return report.Live, nil, nil
}

func (v *verification) kubeletName() string {
	if len(v.kubelets) == 0 {
		return v.Guest.Files.Executable("kubelet")
	}
	return v.kubelets[0]
}

// conclude never lets a later step improve a verdict.
func (v *verification) conclude(verdict report.Verdict, findings ...report.Finding) {
	if current := v.result.Verdict; current == "" || current == report.Wired || verdict == report.NotWired {
		v.result.Verdict = verdict
	}
	v.result.Add(findings...)
}

// explain fills in the command line, one traced argument a row.
func (v *verification) explain(args []flags.Word) {
	if args == nil && !v.argsKnown {
		return
	}
	v.result.Kubelet, v.result.Argv = v.kubeletName(), flags.Texts(args)
	for _, word := range args {
		v.result.Arguments = append(v.result.Arguments, report.Argument{Value: word.Text, File: word.File, Line: word.Line})
	}
	for index, winner := range flags.Overrides(flags.Parse(v.result.Argv)) {
		v.result.Arguments[index].OverriddenBy = fmt.Sprintf("%s (%s)", winner, args[winner.Index].Origin)
	}
}
