package start

import (
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// nextCommand trusts a wrapper's real start first, then the definition, and last the running process.
func (s *Start) nextCommand() Command {
	service := s.Service
	switch {
	case s.Live != nil && s.Live.OfWrapper && s.Live.First.Worked():
		before, after := service.Canary.Around(s.Live.First.Argv)
		argv := slices.Concat(before, after)
		if own := s.Live.Own; own != nil && own.Worked() {
			argv = own.Argv
		}
		return Command{Known: true, Args: s.trace(argv), AfterFile: after}
	case service.Today.Reach == trace.Kubelet:
		_, after := service.Canary.Around(flags.Texts(service.OnCanary.Args))
		return Command{Known: true, Args: service.Today.Args, AfterFile: after}
	case s.Process != nil && s.Process.Args != nil:
		return Command{Known: true, Args: s.Process.Args}
	}
	return Command{}
}

// trace finds the origins of arguments that were observed, and not read from a file.
func (s *Start) trace(argv []string) []flags.Word {
	known := map[string]flags.Word{}
	for _, word := range s.Service.Today.Args {
		known[word.Text] = flags.Word{Text: word.Text, Origin: word.Origin}
	}
	for _, word := range flags.Words(s.FlagsFile.Origin, s.FlagsFile.Meant...) {
		known[word.Text] = word
	}
	words := make([]flags.Word, len(argv))
	for i, arg := range argv {
		word, isKnown := known[arg]
		if !isKnown {
			// A wrapper must have worked this value out, so it is not baked into the image.
			word = flags.Word{Text: arg, Origin: s.Service.Today.Origin, Computed: true}
		}
		words[i] = word
	}
	return words
}

func (s *Start) describeProcess(t *target.Target, running *process.Process) *Process {
	described := &Process{PID: running.PID}
	if running.Args == nil {
		return described
	}
	described.Args = s.trace(running.Args)
	config, _ := kubeletconfig.Load(t.Files, described.Args) // Only the names of the files matter here.
	program, _ := t.Files.Resolve(s.Kubelet.Path)
	if len(s.Service.Kubelets) > 0 && process.IsOutdated(running.PID, program) {
		described.NewerFile = s.Kubelet.Path
		return described
	}
	for _, name := range slices.Concat([]string{s.FlagsFile.File, program}, s.Service.Today.Inputs, config.Read) {
		info, err := t.Files.Stat(name)
		if err == nil && info.Mode.IsRegular() && info.ModTime.After(running.Started) {
			described.NewerFile = name
			break
		}
	}
	return described
}

func (s *Start) loadConfig(t *target.Target) Config {
	var config Config
	var err error
	config.Node, err = kubeletconfig.LoadFor(s.Kubelet.Version.Minor(), t.Files, s.judgedArgs())
	errors.As(err, &config.Unreadable)
	if dir := s.Command.Value("config-dir"); dir != "" && !t.Files.Exists(dir) {
		// image-builder's hook makes the folder at each start.
		if !slices.ContainsFunc(s.Service.Today.Effects, func(hook trace.Effect) bool { return hook.Makes(dir) }) {
			config.MissingDir = dir
		}
	}
	if s.Options.ExpectedConfig.IsSet() {
		// Patches only explain a difference, so one that a profile lacks makes no finding unsure.
		t.NotCollected.Overlook(func() { config.Patches = findPatches(t) })
	}
	return config
}
