// Package probe has the real service manager start the real service, with a canary in the flags file and a recorder
// in kubelet's place.
//
// A start runs other people's hooks and wrappers, which may do anything. On Linux it therefore happens in a sandbox.
// Windows has none, so there the service is started only if all that it runs is seen to change nothing.
package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	// firstPatience allows for slow hooks and a cold PowerShell.
	firstPatience = 45 * time.Second
	leastPatience = 3 * time.Second
)

// Unsafe is the error for a service that cannot be tried without the risk of harm. It completes "because".
type Unsafe string

func (u Unsafe) Error() string { return string(u) }

// inconclusive is the error for a start that shows nothing about the service.
type inconclusive string

func (i inconclusive) Error() string { return string(i) }

// Request describes the service to probe.
type Request struct {
	Manager    manager.Manager
	Options    spec.Spec
	Definition trace.Definition
	Canary     canary.Canary
	// OwnFlags is the content of the machine's own flags file, or nil if it has none.
	OwnFlags []byte
	// Kubelets lists every program that the service might run as kubelet.
	Kubelets []string
	// Recorder returns the program to put in their place.
	Recorder manager.Agent
}

// probe holds what all the trial starts share.
type probe struct {
	Request
	w       *target.Writable
	control manager.Controller
	// recorders lists where recorders stand, with links followed.
	recorders []string
	patience  time.Duration
}

// Run makes the trial starts, and leaves the machine as it was.
func Run(ctx context.Context, w *target.Writable, journal *plan.Journal, request Request) (canary.Trials, error) {
	p := &probe{Request: request, w: w, control: request.Manager.Control(w), patience: faultinject.Limit(firstPatience)}
	for _, kubelet := range p.Kubelets {
		resolved, err := w.Files.Resolve(kubelet)
		if err != nil {
			return canary.Trials{}, err
		}
		if !slices.ContainsFunc(p.recorders, func(other string) bool { return w.Files.Equal(other, resolved) }) {
			p.recorders = append(p.recorders, resolved)
		}
	}

	var trials canary.Trials
	var err error
	switch control := p.control.(type) {
	case manager.Isolator:
		trials, err = p.runInSandbox(ctx, control)
	case manager.Suspender:
		trials, err = p.runInPlace(ctx, control, journal)
	default:
		err = Unsafe(p.Manager.Name() + " has no harmless way to try a service")
	}
	if why, isInconclusive := errors.AsType[inconclusive](err); isInconclusive {
		return canary.Trials{Blocked: why.Error()}, nil
	}
	return trials, err
}

func (p *probe) runsScript() bool {
	return p.Definition.Reach == trace.Wrapper || p.Definition.Scripted
}

// tryAll makes as many starts as this kind of service needs.
func (p *probe) tryAll(try canary.Starter) (canary.Trials, error) {
	timed := func(flagsFile []byte) (canary.Start, error) {
		began := time.Now()
		start, err := try(flagsFile)
		if start.Argv != nil {
			// A later start that takes much longer than a good one will not succeed.
			p.patience = min(p.patience, leastPatience+3*time.Since(began))
		}
		return start, err
	}
	if !p.runsScript() {
		trials, err := p.Canary.TryCommand(timed)
		if err != nil || !p.hookChangedArgs(trials.First.Argv) {
			return trials, err
		}
	}
	return p.Canary.TryWrapper(timed, p.OwnFlags)
}

// hookChangedArgs reports whether the canary arrived among other arguments than the definition has. Then only real
// starts can show kubelet's command line, as with a wrapper.
func (p *probe) hookChangedArgs(argv []string) bool {
	defined := flags.Texts(p.Definition.Args)
	hasHooks := len(p.Definition.Hooks)+len(p.Definition.Dependencies) > 0
	isComputed := slices.ContainsFunc(p.Definition.Args, func(word flags.Word) bool { return word.Computed })
	if !hasHooks || p.Definition.Reach != trace.Kubelet || !p.Canary.Delivered(defined) || !p.Canary.Delivered(argv) {
		return false
	}
	// A value such as systemd's %H differs from its definition without any hook's doing.
	return len(argv) != len(defined) || !isComputed && !slices.Equal(argv, defined)
}

// kubeletVersion returns what the recorder must say to a wrapper that asks for kubelet's version.
func (p *probe) kubeletVersion(ctx context.Context) string {
	isAsked := p.runsScript() || len(p.Definition.Hooks) > 0
	if !isAsked || trace.IsWrapper(p.w.Target, p.recorders[0]) {
		return ""
	}
	version, _ := p.w.Run(ctx, p.recorders[0], "--version") // A kubelet that cannot run has no version.
	return version
}

// placeholder is the content of a file of kubeadm's that only has to exist.
const placeholder = "# " + target.ProbeMark + "\n"

// awaitedFiles lists what a join writes beside the flags file. The launcher, like many wrappers, waits for them.
func (p *probe) awaitedFiles() []string {
	config := flags.Meaning(flags.Texts(p.Definition.Args)).Value("config")
	if p.Definition.Reach != trace.Kubelet || !p.w.Files.IsAbs(config) {
		config = target.ConfigFile
	}
	return append([]string{config}, p.Definition.JoinFiles...)
}
