package unit

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// Environment is the variables that a service's commands are expanded with.
type Environment struct {
	Values map[string]flags.Word
	// History lists every assignment of each name, the winner last.
	History map[string][]flags.Word
	// UnsetAt says where UnsetEnvironment= removed a variable.
	UnsetAt map[string]flags.Origin
	// Files lists the environment files that exist, in order.
	Files []string
	// UTF16 lists those of them that are in that encoding.
	UTF16 []string
	// Dropped lists the names that systemd passes over in them, such as "export X".
	Dropped []flags.Word
	// Fault is why the start fails, if a required file cannot be read.
	Fault flags.Word
	// FaultFile is the path or pattern of that file.
	FaultFile string
}

// LoadEnvironment reads the environment files, as systemd does at each start.
// They beat Environment=, which beats the manager's DefaultEnvironment=.
func (s *Service) LoadEnvironment() (Environment, error) {
	e := Environment{Values: map[string]flags.Word{}, History: map[string][]flags.Word{}, UnsetAt: map[string]flags.Origin{}}
	for _, variable := range slices.Concat(s.defaultEnvironment(), s.Environment) {
		e.set(variable.Name, variable.Word)
	}
	for _, file := range s.EnvironmentFiles {
		names, err := s.index.files.Glob(file.Text)
		if err != nil {
			return e, err
		}
		if len(names) == 0 {
			e.require(file, fmt.Sprintf("%s does not exist", file.Text))
		}
		for _, name := range names {
			if err := s.readEnvironmentFile(&e, file, name); err != nil {
				return e, err
			}
		}
	}
	for _, unset := range s.Unset {
		name, value, onlyIfEqual := strings.Cut(unset.Text, "=")
		if current, isSet := e.Values[name]; isSet && (!onlyIfEqual || current.Text == value) {
			delete(e.Values, name)
			e.UnsetAt[name] = unset.Origin
		}
	}
	return e, s.checkExpansion(e)
}

// maxExpansion is far above what Linux lets one command have.
const maxExpansion = 8 << 20

// checkExpansion refuses small files that multiply into a huge command.
func (s *Service) checkExpansion(e Environment) error {
	size := 0
	for _, command := range s.Commands {
		for _, word := range command.Words {
			for reference := range strings.SplitSeq(word.Text, "$") {
				name, _, _ := strings.Cut(strings.TrimPrefix(reference, "{"), "}")
				if size += len(e.Values[name].Text); size > maxExpansion {
					return fmt.Errorf("%s: the command's variables expand to over the limit of %d MiB", command.Origin, maxExpansion>>20)
				}
			}
		}
	}
	return nil
}

func (s *Service) readEnvironmentFile(e *Environment, file EnvironmentFile, name string) error {
	content, err := s.index.files.ReadFile(name)
	if err != nil && !isUnopenable(err) {
		return err
	}
	var assignments []Assignment
	if err == nil {
		e.Files = append(e.Files, name)
		if text.IsUTF16(content) {
			e.UTF16 = append(e.UTF16, name)
		}
		assignments, err = ParseEnvironmentFile(string(content), s.index.Release)
	}
	if err != nil {
		e.require(file, fmt.Sprintf("systemd cannot read %s: %v", name, err))
	}
	for _, a := range assignments {
		at := flags.Origin{File: name, Line: a.Line}
		if IsVariableName(a.Name) {
			e.set(a.Name, flags.Word{Text: a.Value, Origin: at})
		} else {
			e.Dropped = append(e.Dropped, flags.Word{Text: a.Name, Origin: at})
		}
	}
	return nil
}

func (e *Environment) set(name string, value flags.Word) {
	e.Values[name], e.History[name] = value, append(e.History[name], value)
}

func (e *Environment) require(file EnvironmentFile, problem string) {
	if !file.Optional && e.Fault.Text == "" {
		e.Fault, e.FaultFile = flags.Word{Text: problem, Origin: file.Origin}, file.Text
	}
}

func (s *Service) defaultEnvironment() []Variable {
	dropIns := map[string]string{}
	for _, top := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"} {
		names, _ := s.index.files.Glob(top + "/systemd/system.conf.d/*.conf")
		for _, name := range names {
			dropIns[path.Base(name)] = name
		}
	}
	names := []string{"/etc/systemd/system.conf"}
	for _, base := range slices.Sorted(maps.Keys(dropIns)) {
		names = append(names, dropIns[base])
	}
	var variables []Variable
	for _, name := range names {
		content, _ := s.index.files.ReadFile(name)
		for _, d := range parseUnitFile(name, string(content)) {
			if d.section == "Manager" && d.key == "DefaultEnvironment" {
				if d.value == "" {
					variables = nil
				}
				variables = append(variables, s.variables(d)...)
			}
		}
	}
	return variables
}
