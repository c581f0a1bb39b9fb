package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// verify describes a target's next start, probes it if the method calls for that, and judges it.
// The target is the run's own, or in a dry run an overlay with the planned changes.
func (r *run) verify(ctx context.Context, t *target.Target) (_ report.Result, err error) {
	stopWatching := watchDenials(t)
	defer func() { err = cmp.Or(err, stopWatching()) }()
	s, err := r.buildStart(ctx, t)
	if err != nil {
		return report.Result{}, err
	}
	if r.Operation == spec.Verify && t.Root != "" {
		r.blindSpots = s.UnmountedPrograms(t)
	}
	r.judged = judge.Start(s)
	quoteSources(t, r.judged.Findings)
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

func (r *run) buildStart(ctx context.Context, t *target.Target) (*start.Start, error) {
	return start.Build(ctx, start.Input{
		Target: t, Manager: r.manager, Options: r.Spec, Installing: r.Operation == spec.Install,
		Observe: func(s *start.Start) (start.Evidence, error) { return r.observe(ctx, s) },
	})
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
	notes := []string{check.ReleaseNote(s), check.UpgradeNote(s)}
	if why := s.Kubelet.WhyNoAnswer; why != "" && judged.Startup == judge.NoKnownFault {
		notes = append(notes, "kubelet itself did not validate the start, because "+why+".")
	}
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

// Templates are what machines will boot with, besides the image.
type Templates interface {
	// Judge adds their joins to the judgement of an image. It runs before an install is committed.
	Judge(ctx context.Context, image *start.Start, judged judge.Judgement) (judge.Judgement, error)
}

// readTemplates comes before any change, so that bad input leaves the target alone.
func (r *run) readTemplates() (err error) {
	switch {
	case !r.Spec.KubeadmConfig.IsSet():
		return nil
	case r.Templates == nil:
		return errors.New("kubeadm_config: kubeletsvc-agent does not read templates; use the full program, kubeletsvc, " +
			"here, or set profile_file here and run kubeletsvc verify --root PROFILE --kubeadm-config TEMPLATE elsewhere")
	}
	if r.templates, err = r.Templates(r.w.OS); err != nil {
		return fmt.Errorf("kubeadm_config: %w", err)
	}
	return nil
}

func (r *run) judgeTemplates(ctx context.Context, image *start.Start) (err error) {
	// What the image's own checks missed in a profile must not be blamed on the first pool.
	r.blindSpots = append(r.blindSpots, notCollected(image.Target)...)
	if r.templates != nil {
		r.judged, err = r.templates.Judge(ctx, image, r.judged)
	}
	return err
}
