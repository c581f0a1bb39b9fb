package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// Command is kubelet's command line at the next start.
type Command struct {
	// Known is false if a wrapper hides the arguments.
	Known bool
	Args  []flags.Word
	// AfterFile lists the arguments that come after the flags file's, and so can override them.
	AfterFile []string

	flags    []flags.Flag
	settings flags.Settings
}

// with gives the command its arguments, and parses them once for all the checks.
func (c Command) with(args []flags.Word) Command {
	c.Args = args
	c.flags = flags.ParseWords(args)
	c.settings = flags.MeaningOf(c.flags)
	return c
}

// Flags groups the arguments into flags. A flag's Index is its place in Args. Callers must not change the list.
func (c Command) Flags() []flags.Flag { return c.flags }

// Settings is what the arguments amount to. Callers must not change it.
func (c Command) Settings() flags.Settings { return c.settings }

// Value returns the value that one flag has in the end, or "".
func (c Command) Value(name string) string { return c.settings.Value(name) }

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
		return Command{Known: true, AfterFile: after}.with(s.trace(argv))
	case service.Today.Reach == trace.Kubelet:
		_, after := service.Canary.Around(flags.Texts(service.OnCanary.Args))
		return Command{Known: true, AfterFile: after}.with(service.Today.Args)
	case s.Process != nil && s.Process.Args != nil:
		return Command{Known: true}.with(s.Process.Args)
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

func (s *Start) describeProcess(evidence Evidence) *Process {
	t := s.Target
	running := evidence.Running
	described := &Process{PID: running.PID, Redefined: evidence.Redefined}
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
