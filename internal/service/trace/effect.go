package trace

import (
	"path"
	"slices"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Effect is what a command before kubelet may change.
type Effect struct {
	// IsDependency is true for a command of another service.
	IsDependency bool
	// Record follows the command at its first call. Most runs never ask.
	Record func() *script.Machine
}

// EffectOf describes a hook, or a command of a dependency.
func EffectOf(t *target.Target, command shell.Launch) Effect {
	return Effect{Record: sync.OnceValue(func() *script.Machine {
		environment := map[string]string{}
		for name, value := range command.Environment {
			environment[name] = value.Text
		}
		m := script.ForHooks(t)
		m.RunProgram(command.At, flags.Texts(command.Argv), environment)
		return m
	})}
}

// EffectOfScript describes the lines of a shell script.
func EffectOfScript(t *target.Target, lines ...script.Command) Effect {
	return Effect{Record: sync.OnceValue(func() *script.Machine {
		m := script.ForHooks(t)
		m.RunShell(lines...)
		return m
	})}
}

// Changes reports whether the command is seen to write, remove or hide a path, or a folder that holds it.
func (e Effect) Changes(name string) bool {
	m := e.Record()
	resolved, _ := m.Files.Resolve(name)
	return slices.ContainsFunc(m.Edits, func(edit script.Edit) bool {
		// A pattern that matches nothing today stays as it is written.
		matches, _ := path.Match(edit.Path, resolved)
		return matches || m.Files.IsWithin(resolved, edit.Path) || m.Files.IsWithin(name, edit.Path)
	})
}

// Makes reports whether the command is seen to create or change a path.
func (e Effect) Makes(name string) bool {
	m := e.Record()
	covers := func(made finding.Subject) bool {
		return made.Kind == finding.FileKind && (made.Name == path.Base(name) || m.Files.IsWithin(name, made.Name))
	}
	return e.Changes(name) || slices.ContainsFunc(m.Unknowns, func(command finding.Unknown) bool {
		return slices.ContainsFunc(command.Supplies, covers)
	})
}

// IsUnreadable reports whether the command runs code that we cannot follow.
func (e Effect) IsUnreadable() bool {
	return slices.ContainsFunc(e.Record().Unknowns, func(command finding.Unknown) bool { return command.Unreadable })
}
