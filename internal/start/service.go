package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// readService reads the flags file and the service's definition. That is enough to choose a method and to probe.
func (s *Start) readService(tried canary.Canary) (err error) {
	t := s.Target
	options := s.Options
	s.Service.Canary = tried
	if s.FlagsFile, err = readFlagsFile(t, options.FlagsFile); err != nil {
		return err
	}
	if options.IgnoresFlagsFile {
		s.FlagsFile = FlagsFile{Origin: s.FlagsFile.Origin}
	}
	// The overlay remembers what it has looked at, so the starts below share that work.
	model := startModel{t.Overlay().Target, s.Manager, options, s.Predicted}
	if s.Service.Today, err = model.today(s.FlagsFile); err != nil {
		return err
	}
	if err := model.tryCanary(&s.Service); err != nil {
		return err
	}
	s.Service.Kubelets = findKubelets(t, s.Service.OnCanary, options)
	flagsFile, _ := model.t.Files.Resolve(options.FlagsFile)
	for _, input := range s.Service.Today.Inputs {
		if resolved, err := model.t.Files.Resolve(input); err == nil && s.Paths.Equal(resolved, flagsFile) {
			s.FlagsFile.OtherNames = append(s.FlagsFile.OtherNames, input)
		}
	}
	s.Kubelet.Path = t.Files.Executable("kubelet")
	if len(s.Service.Kubelets) > 0 {
		s.Kubelet.Path = s.Service.Kubelets[0]
	}
	return nil
}

// startModel works out what a start would do, without making one.
type startModel struct {
	t        *target.Target
	manager  manager.Manager
	options  spec.Spec
	isOfPool bool
}

func (m startModel) with(flagsFile []byte) (trace.Definition, error) {
	supposed, err := m.t.Supposing(m.options.FlagsFile, flagsFile)
	if err != nil {
		return trace.Definition{}, err
	}
	if !m.isOfPool {
		// Within Reuse nothing else is reused, and the manager can take most of its work from today's start.
		return m.manager.Resolve(supposed, m.options)
	}
	// Every pool is tried with the same canary, and most have the image's service.
	type withKey string
	return target.Reuse(supposed, withKey(flagsFile), func(t *target.Target) (trace.Definition, error) {
		return m.manager.Resolve(t, m.options)
	})
}

func (m startModel) today(file FlagsFile) (trace.Definition, error) {
	if file.Content == nil {
		// kubeadm writes its file before it starts the service, so the start never sees it missing.
		return m.with(flags.Format())
	}
	return m.manager.Resolve(m.t, m.options)
}

func (m startModel) tryCanary(service *Service) (err error) {
	service.OnCanary, err = m.with(service.Canary.File(service.Canary.Tricky...))
	if err != nil || service.OnCanary.Reach == trace.Kubelet && !service.OnCanary.Scripted {
		return err
	}
	if passed := flags.Texts(service.OnCanary.Passed); service.Canary.DeliveredWhole(passed) {
		service.MangledByManager = canary.Mangled(service.Canary.Tricky, passed)
	}
	// A tricky value can stop a script altogether, so a script is judged on the ordinary flags first.
	ordinary, err := m.with(service.Canary.File())
	if err != nil || !ordinary.Scripted && !service.OnCanary.Scripted {
		return err
	}
	service.OnCanary = ordinary
	if ordinary.Reach != trace.Kubelet {
		return nil
	}
	var undecided *trace.Definition
	service.Mangled, err = service.Canary.FindMangled(func(flagsFile []byte) (canary.Start, error) {
		d, err := m.with(flagsFile)
		switch d.Reach {
		case trace.Kubelet:
			return canary.Start{Argv: flags.Texts(d.Args)}, err
		case trace.Wrapper:
			// We cannot tell what becomes of this value, so it must not count as mangled.
			undecided = &d
			file, _ := flags.ParseFile(flagsFile)
			return canary.Start{Argv: file.Args}, err
		}
		return canary.Start{}, err
	})
	isBrokenAnyway := canary.AnyPlain(service.Mangled) || !service.Canary.Delivered(flags.Texts(ordinary.Args))
	if undecided != nil && !isBrokenAnyway {
		service.OnCanary = *undecided
	}
	return err
}

func findKubelets(t *target.Target, d trace.Definition, options spec.Spec) []string {
	kubelets := slices.Clone(d.Kubelets)
	if d.Reach != trace.Kubelet {
		if found, err := kubelet.Find(t, options.KubeletPath, options.InstallPath); err == nil {
			kubelets = append(kubelets, found)
		}
	}
	// A recorder in a wrapper's place would see the flags before the wrapper could drop them.
	return slices.DeleteFunc(kubelets, func(program string) bool { return trace.IsWrapper(t, program) })
}
