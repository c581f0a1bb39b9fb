package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// subject is what a verification looks at.
type subject struct {
	// target is the run's own, or in a dry run an overlay with the planned changes.
	target  *target.Target
	manager manager.Manager
	// redefined means that this run has just changed how kubelet starts.
	redefined bool
}

// verify describes the target's next start, probes it if the method calls for that, and judges it.
func (r *run) verify(ctx context.Context, sub subject) (_ report.Result, err error) {
	stopWatching := watchDenials(sub.target)
	defer func() { err = cmp.Or(err, stopWatching()) }()
	s, err := start.Build(ctx, start.Input{
		Target: sub.target, Manager: sub.manager, Options: r.Spec, Installing: r.Operation == spec.Install,
		Observe: func(s *start.Start) (start.Evidence, error) { return r.observe(ctx, sub, s) },
	})
	if err != nil {
		return report.Result{}, err
	}
	if r.Operation == spec.Verify && sub.target.Root != "" {
		r.blindSpots = s.UnmountedPrograms(sub.target)
	}
	r.judged = judge.Start(s)
	quoteSources(sub.target, r.judged.Findings)
	result := resultOf(s, r.judged)
	if r.Spec.ProfileFile != "" || r.Spec.Step == spec.Describe {
		if err := r.makeProfile(ctx, s); err != nil {
			return report.Result{}, err
		}
	}
	if err := r.judgeTemplates(ctx, s); err != nil {
		return report.Result{}, err
	}
	// After an interrupt, kubelet's answers are missing from the start.
	return result, context.Cause(ctx)
}

// quoteSources gives findings the lines that they blame.
func quoteSources(t *target.Target, findings []finding.Finding) {
	files := text.NewFiles(t.Files.ReadFile)
	t.NotCollected.Overlook(func() {
		for i, f := range findings {
			findings[i].Source = files.Line(f.At.File, f.At.Line)
		}
	})
}

// observe gathers what a booted machine adds to its files.
func (r *run) observe(ctx context.Context, sub subject, s *start.Start) (start.Evidence, error) {
	if r.profile != nil {
		return r.observeProfile(s)
	}
	evidence := start.Evidence{Run: r.w.Run, Validate: kubelet.Validate, Redefined: sub.redefined}
	method, running, err := r.chooseMethod(ctx, sub, s)
	if err != nil {
		return evidence, err
	}
	evidence.Running = running
	if method == report.Live {
		if evidence.Live, err = r.probe(ctx, sub.manager, s); err != nil {
			return evidence, err
		}
	}
	shouldBeWorking := s.Joined && r.askedMethod() != report.Static && manager.Runs(sub.manager, sub.target)
	if shouldBeWorking && running == nil {
		evidence.Outage, err = s.DescribeOutage(ctx, sub.target, sub.manager.Control(r.w))
	}
	return evidence, err
}

// askedMethod is verify_method, except that a dry run never probes.
func (r *run) askedMethod() report.Method {
	asked := report.Method(r.Spec.VerifyMethod)
	neverProbes := asked == report.Running || asked == spec.Passive
	if r.DryRun && (r.Operation == spec.Install || !neverProbes) {
		return report.Static
	}
	return asked
}

func (r *run) chooseMethod(
	ctx context.Context, sub subject, s *start.Start,
) (report.Method, *process.Process, error) {
	asked := r.askedMethod()
	if asked == report.Static {
		return report.Static, nil, nil
	}
	var running *process.Process
	if manager.Runs(sub.manager, sub.target) {
		var err error
		if running, err = r.workingKubelet(ctx, sub, s); err != nil {
			return "", nil, err
		}
	}
	whyNotLive := r.whyNotLive(sub, s, running)
	switch {
	case asked == report.Live && whyNotLive != "":
		return "", nil, fmt.Errorf("verify_method: live is impossible: %s", whyNotLive)
	case asked == report.Running && running == nil:
		return "", nil, errors.New("verify_method: running is impossible: " +
			"no kubelet is running here; start it, or use static")
	case running != nil:
		return report.Running, running, nil
	case whyNotLive != "" || asked == spec.Passive:
		return report.Static, nil, nil
	}
	if err := r.w.CheckPrivileges(); err != nil {
		return "", nil, fmt.Errorf("cannot run the live probe: %w; or set verify_method to static", err)
	}
	return report.Live, nil, nil
}

func (r *run) whyNotLive(sub subject, s *start.Start, running *process.Process) string {
	switch {
	case !manager.Runs(sub.manager, sub.target):
		return sub.manager.Name() + " is not running this guest, as in a chroot or an image tree; use static"
	case s.Joined:
		return "this node has joined a cluster, and a probe would interrupt it; use running or static"
	case running != nil:
		return "kubelet is running, and a probe would interrupt it; stop it, or use running or static"
	case len(s.Service.Kubelets) == 0:
		return "there is no kubelet for the recorder to stand in for; install kubelet, or set kubelet_path"
	case r.hasOldJournal && r.w.CheckPrivileges() == nil:
		return "an interrupted run has not been undone; use static"
	}
	return ""
}

// probe returns nil if a probe would be unsafe and the method is ours to choose.
func (r *run) probe(ctx context.Context, m manager.Manager, s *start.Start) (*canary.Trials, error) {
	trials, err := probe.Run(ctx, r.w, r.journal, probe.Request{
		Manager:    m,
		Definition: s.Service.OnCanary,
		Canary:     s.Service.Canary,
		Options:    r.Spec,
		OwnFlags:   s.FlagsFile.Content,
		Kubelets:   s.Service.Kubelets,
		Recorder:   r.Agent,
	})
	var unsafe probe.Unsafe
	switch {
	case !errors.As(err, &unsafe):
		return &trials, err
	case r.askedMethod() == report.Live:
		return nil, fmt.Errorf("verify_method: live is impossible: %w; use static", unsafe)
	}
	r.notes = append(r.notes, finding.ProbeSkipped.At(s.Service.Today.Origin,
		"The check is static, because %s.", unsafe).Fixf("Set verify_method to static to say that this is enough."))
	return nil, nil
}

// resultOf describes a start. The verdict and the findings are added last, once the run has made its own.
func resultOf(s *start.Start, judged judge.Judgement) report.Result {
	result := report.Result{
		RestartRequired: judged.RestartRequired,
		Unchecked:       s.Target.Unchecked,
		Method:          report.Static,
		ServiceManager:  s.Service.Today.Manager,
		KubeletVersion:  string(s.Kubelet.Version),
		FlagsFile:       s.Options.FlagsFile,
	}
	for _, row := range check.Drift(s) {
		result.Drift = append(result.Drift, report.Drift(row))
	}
	if why := s.Kubelet.WhyNoAnswer; why != "" && judged.Startup == judge.NoKnownFault {
		result.StartupNote = "kubelet itself did not validate the start, because " + why + "."
	}
	notes := []string{check.ReleaseNote(s), check.UpgradeNote(s), result.StartupNote}
	result.StartupNote = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " ")

	shown := s.Command.Args
	switch {
	case s.Live != nil:
		result.Method = report.Live
	case s.Process != nil:
		result.Method = report.Running
		if s.Process.Args != nil {
			shown = s.Process.Args
		}
	}
	if s.Command.Known {
		result.SetCommandLine(s.Kubelet.Path, shown)
	}
	if s.Command.Known && s.Config.Unreadable == nil {
		result.Config = s.Config.Files.Chosen()
	}
	return result
}
