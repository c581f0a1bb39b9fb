package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/state"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// setUp journals its steps in the reverse of the order in which they must be undone:
// first the started services stop, then the files go back, then file systems are
// unmounted, and last the services that were running start again.
func (p *probe) setUp(ctx context.Context) error {
	if isKubeadmRunning(p.w.Target) {
		return errKubeadm
	}
	if err := p.control.Reload(ctx); err != nil {
		return err
	}
	text := textBehind(p.w.Target, p.Definition)
	footprint, err := p.control.Footprint(ctx, servicesNamedIn(text))
	if err != nil {
		return err
	}
	if footprint.Obstacle != "" {
		return Unsafe(footprint.Obstacle)
	}
	if err := p.pause(ctx, footprint); err != nil {
		return err
	}
	if err := p.mountFileSystems(ctx, footprint); err != nil {
		return err
	}
	if err := p.substitute(ctx, footprint, text); err != nil {
		return err
	}
	if err := p.journal.Defer(p.stops(footprint)...); err != nil {
		return err
	}
	if _, err := p.w.Run(ctx, p.recorders[0], "--version"); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errBlocked, err))
	}
	return nil
}

func (p *probe) running(service string) plan.Item {
	return state.Service{Manager: p.Manager.Name(), Service: service, Running: true}
}

func (p *probe) stopped(service manager.IdleService) plan.Item {
	return state.Service{Manager: p.Manager.Name(), Service: service.Name, KeepFailure: service.Failed}
}

// pause stops a waiting launcher or a crash loop, after noting what must run again at the end.
func (p *probe) pause(ctx context.Context, footprint manager.Footprint) error {
	status, err := p.control.Status(ctx, target.Service)
	if err != nil {
		return err
	}
	var restarts []plan.Item
	for _, service := range footprint.Active {
		restarts = append(restarts, p.running(service))
	}
	if status.Active {
		restarts = append(restarts, p.running(target.Service))
	}
	if err := p.journal.Defer(restarts...); err != nil {
		return err
	}
	if !status.Active && status.Failure == "" {
		return nil
	}
	return p.stop(ctx)
}

// mountFileSystems comes before the canary is written, because kubeadm too writes
// onto a data disk and not under it.
func (p *probe) mountFileSystems(ctx context.Context, footprint manager.Footprint) error {
	for _, service := range slices.Backward(footprint.Idle) {
		if service.MountPoint == "" {
			continue
		}
		// The manager makes a missing mount point, and does not remove it.
		missing, err := p.w.Files.MissingDirs(service.MountPoint)
		if err != nil {
			return err
		}
		var undo []plan.Item
		for _, dir := range missing {
			undo = append(undo, plan.Dir{Path: dir, Absent: true})
		}
		if err := p.journal.Defer(append(undo, p.stopped(service))...); err != nil {
			return err
		}
		_ = p.control.Start(ctx, service.Name) // If kubelet needs this mount, the trial fails too.
	}
	return nil
}

// stops lists the steps that end what a trial starts. kubelet's comes last, so that it is taken first.
func (p *probe) stops(footprint manager.Footprint) []plan.Item {
	var stops []plan.Item
	for _, service := range slices.Backward(footprint.Idle) {
		if service.MountPoint == "" {
			stops = append(stops, p.stopped(service))
		}
	}
	return append(stops, p.stopped(manager.IdleService{Name: target.Service}))
}

// substitute backs kubelet's files up, and puts the placeholders and the recorders in place.
func (p *probe) substitute(ctx context.Context, footprint manager.Footprint, text []string) error {
	var err error
	if p.FlagsFile, err = p.w.Files.Resolve(p.FlagsFile); err != nil {
		return err
	}
	for _, kubelet := range p.Kubelets {
		resolved, err := p.w.Files.Resolve(kubelet)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(p.recorders, func(other string) bool { return p.w.Files.Equal(other, resolved) }) {
			p.recorders = append(p.recorders, resolved)
		}
	}
	files, err := p.substituteFiles(ctx)
	if err != nil {
		return err
	}
	p.backup = &backup{
		paths:        p.pathsToBackUp(footprint, text),
		skipped:      append([]string{p.w.StateDir, workDir(p.w.Target)}, p.recorders...),
		namedByHooks: p.namedByHooks(),
	}
	items := slices.Concat(footprint.Suspended, []plan.Item{backupStep{backup: p.backup}}, files)
	items = append(items, hookMounts{backup: p.backup})
	for _, kubelet := range p.recorders {
		items = append(items, placeRecorder(p.w.Target, kubelet, p.Recorder)...)
	}
	return p.journal.ApplyTemporarily(ctx, items...)
}

// substituteFiles returns the files that the probe writes or moves aside, each after its missing folders.
func (p *probe) substituteFiles(ctx context.Context) ([]plan.Item, error) {
	instructions := brief{Paths: p.recorders, Prober: os.Getpid(), Expires: time.Now().Add(briefLifetime)}
	if p.Definition.Reach == trace.Wrapper || p.Definition.Scripted {
		instructions.Version, _ = p.w.Run(ctx, p.recorders[0], "--version")
	}
	encoded, err := json.Marshal(instructions)
	if err != nil {
		return nil, err
	}
	files := []plan.Item{
		plan.File{Path: briefPath(p.w.Target), Content: encoded, Mode: 0o644},
		plan.File{Path: recordPath(p.w.Target), Absent: true},
		swap{path: p.FlagsFile, content: flags.Format("--" + target.ProbeMark), mode: 0o644},
	}
	// The launcher, like many wrappers, waits for kubelet's configuration file.
	for _, name := range append([]string{p.configFile()}, p.Definition.JoinFiles...) {
		resolved, err := p.w.Files.Resolve(name)
		if err != nil {
			return nil, err
		}
		if !p.w.Files.Exists(resolved) {
			files = append(files, swap{path: resolved, content: []byte("# " + target.ProbeMark + "\n"), mode: 0o644})
		}
	}
	var items []plan.Item
	for _, file := range files {
		parents, err := plan.Parents(p.w.Target, file.Name())
		if err != nil {
			return nil, err
		}
		items = append(append(items, parents...), file)
	}
	// A log's missing folder is not made, because the real start would fail without it.
	for _, log := range p.ownLogs() {
		if info, err := p.w.Files.Lstat(log); err != nil || info.Mode.IsRegular() {
			items = append(items, swap{path: log, isLog: true})
		}
	}
	return items, nil
}

func (p *probe) configFile() string {
	config := flags.Meaning(flags.Texts(p.Definition.Args)).Value("config")
	if p.Definition.Reach != trace.Kubelet || !p.w.Files.IsAbs(config) {
		return target.ConfigFile
	}
	return config
}
