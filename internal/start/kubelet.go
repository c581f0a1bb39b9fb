package start

import (
	"context"
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// identifyKubelet chooses the program to hold the command line against, and finds its version.
func (s *Start) identifyKubelet(ctx context.Context, t *target.Target, evidence Evidence) {
	program := s.Kubelet.Path
	if named := s.Options.KubeletPath; named != "" && !t.Files.Same(named, program) {
		program = named
	}
	if !t.Files.IsAbs(program) || !t.Files.IsExecutable(program) {
		s.Kubelet.LacksExecuteBit = kubelet.LacksExecuteBit(t, program)
		return
	}
	if !s.Installing && s.isForeignToService(t, program) {
		s.Kubelet.WhyNotKubelet = kubelet.WhyNotKubelet(t, program)
	}
	if s.Kubelet.WhyNotKubelet != "" {
		return
	}
	s.Kubelet.Asked = program
	s.Kubelet.WhyBroken = kubelet.WhyIncomplete(t, program)
	if s.Kubelet.WhyBroken != "" {
		return
	}
	// A wrapper is never run, because it might ignore the question and start the real kubelet.
	s.Kubelet.isWrapper = trace.IsWrapper(t, program)
	if s.Kubelet.isWrapper {
		return
	}
	s.Kubelet.Version = s.VersionOf(program)
	s.Kubelet.isStamped = s.Kubelet.Version != ""
	if !s.Kubelet.isStamped && evidence.Run != nil {
		s.Kubelet.Version = kubelet.PrintedVersion(ctx, evidence.Run, program)
		s.answers[s.identify(program, kubelet.VersionStamp)] = string(s.Kubelet.Version)
	}
}

// isForeignToService reports whether the service is known not to run a program, as its kubelet or as a wrapper.
func (s *Start) isForeignToService(t *target.Target, program string) bool {
	service := s.Service.Today
	own := append([]string{s.Kubelet.Path, service.Program}, service.Inputs...)
	isOwn := slices.ContainsFunc(own, func(name string) bool { return t.Files.Same(name, program) })
	return service.Reach == trace.Kubelet && !isOwn
}

// askKubelet has the real kubelet validate the start. Where that is not known to be
// safe, kubelet is only asked about the flags' names and syntax.
func (s *Start) askKubelet(ctx context.Context, t *target.Target, evidence Evidence) {
	canRun := evidence.Run != nil && s.Kubelet.Asked != "" && s.Kubelet.WhyBroken == ""
	if !canRun || !s.Command.Known || s.Kubelet.IsSupposed {
		return
	}
	if s.Kubelet.isWrapper {
		s.Kubelet.WhyNoAnswer = s.Kubelet.Asked + " is a script or is small enough to be a wrapper, and so is never run"
		return
	}
	var err error
	switch {
	case !s.OS.UsesExecve:
		err = errors.New("its early stop is unproved on Windows")
	case !s.Kubelet.isStamped:
		err = errors.New("it is not an ordinary build of Kubernetes")
	case s.Config.Unreadable != nil && len(s.Config.Faults) == 0:
		err = errors.New("its configuration cannot be read")
	default:
		s.Kubelet.Answer, err = evidence.Validate(ctx, s.Kubelet.Asked, s.Config.Sources)
	}
	if s.Kubelet.Answer.AboutMachine && !s.Joined {
		s.Kubelet.Answer = ask.Answer{}
		err = errors.New("it refuses this machine's cgroups, which a node may not share")
	}
	if err == nil {
		return
	}
	s.Kubelet.WhyNoAnswer = err.Error()
	s.Kubelet.Rejections = kubelet.Rejects(ctx, evidence.Run, s.Kubelet.Asked, s.Config.Flags)
	// A chroot may hold an image for another processor, whose programs are sound and cannot run here.
	if t.Booted && s.OS.UsesExecve {
		s.Kubelet.WhyBroken = kubelet.WhyBroken(ctx, evidence.Run, s.Kubelet.Asked)
	}
}
