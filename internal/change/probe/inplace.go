package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/state"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const errKubeadm = Unsafe("kubeadm is running, and a probe would get in its way")

// inPlace makes the starts on the machine itself. It swaps a few files and settings, and puts back only those.
// Each step is journalled first, so that the next run can finish the job if this one is killed.
type inPlace struct {
	*probe
	journal   *plan.Journal
	flagsPath string
	// logs are where the service writes during a trial. Its real logs are set aside meanwhile.
	logs []string
}

func (p *probe) runInPlace(ctx context.Context, s manager.Suspender, journal *plan.Journal) (canary.Trials, error) {
	if isKubeadmRunning(p.w.Target) {
		return canary.Trials{}, errKubeadm
	}
	// Whoever asks for the live method by name accepts what their own script does.
	if changes := p.Definition.Changes; changes != "" && p.Options.VerifyMethod == spec.Auto {
		return canary.Trials{}, Unsafe("a start might change this machine: " + changes)
	}
	suspension, err := s.Suspend()
	if err != nil {
		return canary.Trials{}, err
	}
	if suspension.Obstacle != "" {
		return canary.Trials{}, Unsafe(suspension.Obstacle)
	}

	machine := &inPlace{probe: p, journal: journal}
	mark := journal.Mark()
	var trials canary.Trials
	if err = machine.setUp(ctx, suspension.Settings); err == nil {
		trials, err = p.tryAll(func(flagsFile []byte) (canary.Start, error) { return machine.try(ctx, flagsFile) })
	}
	if isKubeadmRunning(p.w.Target) {
		// A join has begun meanwhile, and needs the service.
		journal.BeCautious(mark, true)
		err = cmp.Or[error](err, errKubeadm)
	}
	// A failure to put things back matters more than whatever else went wrong.
	return trials, cmp.Or(journal.UnwindTo(ctx, mark), err)
}

func isKubeadmRunning(t *target.Target) bool {
	found, _ := process.Find(t.Files.Executable("kubeadm"))
	return slices.ContainsFunc(found, func(kubeadm process.Process) bool {
		return slices.Contains(kubeadm.Args, "join") || slices.Contains(kubeadm.Args, "init")
	})
}

// setUp journals its steps so that they are undone in this order: the trial stops, the files and settings go back,
// and a service that was running starts again.
func (p *inPlace) setUp(ctx context.Context, settings []resource.Item) error {
	status, err := p.control.Status(ctx, target.Service)
	if err != nil {
		return err
	}
	service := state.Service{Manager: p.Manager.Name(), Service: target.Service, Running: true}
	if status.Active {
		if err := p.journal.Defer(service); err != nil {
			return err
		}
		if err := p.stop(ctx); err != nil {
			return err
		}
	}
	files, err := p.substitutes(ctx)
	if err != nil {
		return err
	}
	if err := p.journal.ApplyTemporarily(ctx, slices.Concat(settings, files)...); err != nil {
		return err
	}
	service.Running = false
	if err := p.journal.Defer(service); err != nil {
		return err
	}
	if _, err := p.w.Run(ctx, p.recorders[0], "--version"); err != nil {
		const denied = "the recorder was not allowed to run in kubelet's place (%v); a signed guest_binary may be"
		return cmp.Or[error](context.Cause(ctx), inconclusive(fmt.Sprintf(denied, err)))
	}
	return nil
}

// substitutes returns the files that the probe writes or moves aside, each after its missing folders.
func (p *inPlace) substitutes(ctx context.Context) ([]resource.Item, error) {
	recorder, err := p.Recorder()
	if err != nil {
		return nil, err
	}
	if p.flagsPath, err = p.w.Files.Resolve(p.Options.FlagsFile); err != nil {
		return nil, err
	}
	files := []resource.Item{
		resource.File{Path: briefPath(p.w.Target), Content: newBrief(p.recorders, p.kubeletVersion(ctx)), Mode: 0o644},
		resource.File{Path: recordPath(p.w.Target), Absent: true},
		swap{path: p.flagsPath, content: flags.Format("--" + target.ProbeMark), mode: 0o644},
	}
	for _, name := range p.awaitedFiles() {
		resolved, err := p.w.Files.Resolve(name)
		if err != nil {
			return nil, err
		}
		if !p.w.Files.Exists(resolved) {
			files = append(files, swap{path: resolved, content: []byte(placeholder), mode: 0o644})
		}
	}
	for _, kubelet := range p.recorders {
		files = append(files, swap{path: kubelet, content: recorder, mode: 0o755})
	}
	var items []resource.Item
	for _, file := range files {
		parents, err := resource.Parents(p.w.Target, file.Name())
		if err != nil {
			return nil, err
		}
		items = append(append(items, parents...), file)
	}
	logs, err := p.setLogsAside()
	return append(items, logs...), err
}

// setLogsAside does not make a log's missing folder, because the real start may fail without it.
// It only has that removed again if the service makes it.
func (p *inPlace) setLogsAside() ([]resource.Item, error) {
	var items []resource.Item
	for _, log := range p.Definition.Logs {
		log = p.w.Files.Path(log)
		info, err := p.w.Files.Lstat(log)
		isSpecial := err == nil && !info.Mode.IsRegular()
		// Other programs may write to any other log meanwhile.
		isOwn := strings.Contains(strings.ToLower(log), "kube")
		if !p.w.Files.IsAbs(log) || slices.Contains(p.logs, log) || isSpecial || !isOwn {
			continue
		}
		missing, err := p.w.Files.MissingDirs(p.w.Files.Dir(log))
		if err != nil {
			return nil, err
		}
		for _, dir := range missing {
			items = append(items, resource.Dir{Path: dir, Absent: true})
		}
		items = append(items, swap{path: log, isLog: true})
		p.logs = append(p.logs, log)
	}
	return items, nil
}

// try starts the service with the given flags file, and stops it again.
func (p *inPlace) try(ctx context.Context, flagsFile []byte) (canary.Start, error) {
	if isOurs, err := holdsSubstitute(p.w.Target, p.flagsPath); !isOurs {
		return canary.Start{}, cmp.Or[error](err, Unsafe("another program wrote the flags file during the probe"))
	}
	if err := p.w.Write.WriteFile(p.flagsPath, flagsFile, 0o644); err != nil {
		return canary.Start{}, err
	}
	t := &trial{recorders: recorders{p.w, p.recorders}, control: p.control}
	err := t.run(ctx, p.patience, func(ctx context.Context) error { return p.control.Start(ctx, target.Service) })
	if err == nil {
		err = faultinject.Point()
	}
	err = errors.Join(err, p.stop(ctx))
	for _, log := range p.logs {
		// nssm would rotate this trial's log at the next start, to a name that nothing removes.
		_ = p.w.Write.Remove(log) // Putting the real log back meets the same error, and reports it.
	}
	return t.Start, err
}

// stop also waits for the processes to end, because they may write to the log after the service has stopped.
func (p *inPlace) stop(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := errors.Join(p.control.Stop(ctx, target.Service), recorders{p.w, p.recorders}.release())
	process.Await(ctx, leastPatience, func() bool {
		standIns, _ := process.Find(p.Kubelets[0])
		ours, _ := process.Find(p.w.Files.Executable(version.Program))
		return len(standIns) == 0 && !slices.ContainsFunc(ours, isLauncher)
	})
	return err
}

func isLauncher(p process.Process) bool { return len(p.Args) > 0 && p.Args[0] == launcher.Command }
