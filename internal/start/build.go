package start

import (
	"context"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Input is what a Start is built from.
type Input struct {
	Target  *target.Target
	Manager manager.Manager
	Options spec.Spec
	// Installing is true if an install is being judged.
	Installing bool
	// Observe returns what a booted machine adds to its files. The Start that it is given has only the flags file,
	// the service and kubelet's path. It may be nil.
	Observe func(*Start) (Evidence, error)
	// Prediction is set if the Target is an image with a template's and kubeadm's files laid over it.
	Prediction *Prediction
}

// Prediction is what a join knows beyond the files that it wrote.
type Prediction struct {
	// Image is the start of the image by itself.
	Image *Start
	// Unknowns are the template's placeholders, Secrets and commands.
	Unknowns []finding.Unknown
	// Kernel has the files of /proc that the commands set, such as /proc/swaps, with their content.
	Kernel map[string]string
	// SwapFrom and SysctlsFrom are as in Start.
	SwapFrom, SysctlsFrom *target.Target
	// Trace returns kubelet's arguments with the places that the template gives them.
	Trace func(args []flags.Word, file FlagsFile) []flags.Word
}

// Evidence is what a booted machine adds to its files. All of it is optional.
type Evidence struct {
	// Run runs the target's kubelet, to ask it questions.
	Run process.Runner
	// Validate has that kubelet judge its start. It must be set if Run is.
	Validate kubelet.Validator
	// Live is what the live probe saw.
	Live *canary.Trials
	// Running is the kubelet that is at work.
	Running *process.Process
	// Outage is set if a kubelet should be at work and is not.
	Outage *Outage
	// Redefined means that this run has just changed how kubelet starts.
	Redefined bool
}

// Build describes kubelet's next start. Nothing changes the Start afterwards.
func Build(ctx context.Context, in Input) (*Start, error) {
	t := in.Target
	s := &Start{
		Target: t, OS: t.OS, Paths: t.Files.Style, Options: in.Options, Manager: in.Manager,
		Installing: in.Installing, Joined: t.Joined(), Predicted: in.Prediction != nil,
		SwapFrom: t, SysctlsFrom: t, answers: map[asked]string{},
	}
	tried := canary.New()
	if s.Predicted {
		// What the image's live probe saw holds the image's canary.
		tried = in.Prediction.Image.Service.Canary
		s.Image = in.Prediction.Image
		s.answers = s.Image.answers
		s.kernel = in.Prediction.Kernel
		s.SwapFrom, s.SysctlsFrom = in.Prediction.SwapFrom, in.Prediction.SysctlsFrom
	}
	if err := s.readService(tried); err != nil {
		return nil, err
	}
	var evidence Evidence
	if in.Observe != nil {
		var err error
		if evidence, err = in.Observe(s); err != nil {
			return nil, err
		}
	}

	s.Live = evidence.Live
	s.Outage = evidence.Outage
	s.identifyKubelet(ctx, t, evidence)
	s.chooseRelease()
	if evidence.Running != nil {
		s.Process = s.describeProcess(evidence)
	}
	s.Command = s.nextCommand()
	s.Unknowns = s.hookUnknowns()
	if s.Predicted {
		s.Command = s.Command.with(in.Prediction.Trace(s.Command.Args, s.FlagsFile))
		s.Unknowns = slices.Concat(in.Prediction.Unknowns, s.Unknowns)
	}
	s.Config = s.loadConfig()
	s.revealOverriddenFields()
	s.askKubelet(ctx, t, evidence)
	s.describeMachine()
	return s, nil
}

// Supposing returns the start that a given command line and kubelet would make on the same target.
func (s *Start) Supposing(args []flags.Word, version kubelet.Version) *Start {
	supposed := *s
	supposed.Command = Command{Known: true}.with(args)
	supposed.Kubelet = Kubelet{Path: s.Kubelet.Path, Version: version}
	supposed.Config = supposed.loadConfig()
	return &supposed
}
