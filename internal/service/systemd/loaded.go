package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// loaded is the kubelet unit as systemd would have it at a start.
type loaded struct {
	*unit.Service
	index       *unit.Index
	environment unit.Environment
}

func load(t *target.Target) (loaded, error) {
	index, err := unit.NewIndex(t.Files)
	if err != nil {
		return loaded{}, err
	}
	service, err := index.Load(unitName)
	if err != nil {
		return loaded{}, err
	}
	environment, err := service.LoadEnvironment()
	return loaded{service, index, environment}, err
}

// reads reports whether the unit takes variables from a file, and that file exists.
func (l loaded) reads(t *target.Target, name string) bool {
	return slices.ContainsFunc(l.environment.Files, func(file string) bool { return t.Files.Same(file, name) })
}

// command returns the ExecStart= that runs kubelet, or else the last one. Only a oneshot service has several.
func (l loaded) command(t *target.Target) unit.Command {
	for _, command := range l.Commands {
		if t.Files.Program(command.Program) == "kubelet" {
			return command
		}
	}
	if len(l.Commands) == 0 {
		return unit.Command{}
	}
	return l.Commands[len(l.Commands)-1]
}

// restarts reports whether systemd starts kubelet again after a failure.
func (l loaded) restarts() bool {
	policy := l.Settings["Restart"].Text
	return policy == "always" || policy == "on-failure"
}

// listed returns the words of several list settings, one list after another.
func (l loaded) listed(keys ...string) []flags.Word {
	var words []flags.Word
	for _, key := range keys {
		words = append(words, l.Lists[key]...)
	}
	return words
}

// programDirs is the fixed search path on which systemd looks for a program that is given by name.
var programDirs = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// programPath returns the file that a command runs, or its usual place if there is no such program.
func programPath(t *target.Target, command unit.Command) string {
	if path.IsAbs(command.Program) {
		return command.Program
	}
	for _, dir := range programDirs {
		if candidate := path.Join(dir, command.Program); t.Files.IsExecutable(candidate) {
			return candidate
		}
	}
	return path.Join("/usr/bin", command.Program)
}

// mentions reports whether any word of a command holds the text.
func mentions(command unit.Command, text string) bool {
	return slices.ContainsFunc(command.Words, func(word flags.Word) bool { return strings.Contains(word.Text, text) })
}

func isTrue(setting string) bool {
	value, _ := text.Bool(setting)
	return value
}

// isOn reports whether a setting has a value other than "no". Many take a boolean or a word, such as "strict".
func isOn(setting string) bool {
	return !slices.Contains([]string{"", "no", "false", "off"}, strings.ToLower(setting))
}
