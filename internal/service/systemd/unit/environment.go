package unit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// Environment holds the variables that a service's commands are expanded with.
type Environment struct {
	Values map[string]flags.Word
	// History lists every assignment of each name in order, so the last one is the one that counts.
	History map[string][]flags.Word
	// UnsetAt says where UnsetEnvironment= removed a variable.
	UnsetAt map[string]pos.Origin
	// Files lists the environment files that exist, in order.
	Files []string
	// UTF16 lists those of the files that are in UTF-16, which systemd cannot read.
	UTF16 []string
	// Dropped lists the invalid names that systemd passes over in the files, such as "export X".
	Dropped []flags.Word
	// Nameless lists the lines of those files that begin with a flag, where a variable's name should be.
	Nameless []flags.Word
	// Fault is why the start fails, if a required file cannot be read.
	Fault flags.Word
	// FaultFile is the path or pattern of that file.
	FaultFile string
}

// LoadEnvironment reads the environment files, as systemd does at each start. Their variables replace those of
// Environment=, which in turn replace those of the manager's DefaultEnvironment=.
func (s *Service) LoadEnvironment() (Environment, error) {
	e := Environment{
		Values:  make(map[string]flags.Word, len(s.Lists["Environment"])),
		History: make(map[string][]flags.Word, len(s.Lists["Environment"])),
		UnsetAt: map[string]pos.Origin{},
	}
	for _, word := range slices.Concat(s.defaultEnvironment(), s.Lists["Environment"]) {
		name, value, _ := strings.Cut(word.Text, "=")
		word.Text = value
		e.set(name, word)
	}
	for _, file := range s.EnvironmentFiles {
		names, err := s.Index.files.Glob(file.Text)
		if err != nil {
			return e, err
		}
		if len(names) == 0 {
			e.failIfRequired(file, file.Text+" does not exist")
		}
		for _, name := range names {
			if err := s.readEnvironmentFile(&e, file, name); err != nil {
				return e, err
			}
		}
	}
	for _, word := range s.Lists["UnsetEnvironment"] {
		e.unset(word)
	}
	return e, s.checkExpansion(e)
}

// readEnvironmentFile reads one of the files that an EnvironmentFile= line matches.
func (s *Service) readEnvironmentFile(e *Environment, file EnvironmentFile, name string) error {
	content, err := s.Index.files.ReadFile(name)
	if isUnopenable(err) {
		e.failIfRequired(file, fmt.Sprintf("systemd cannot read %s: %v", name, err))
		return nil
	}
	if err != nil {
		return err
	}
	e.Files = append(e.Files, name)
	if text.IsUTF16(content) {
		e.UTF16 = append(e.UTF16, name)
	}
	assignments, err := ParseEnvironmentFile(string(content), s.Index.Release)
	if err != nil {
		e.failIfRequired(file, fmt.Sprintf("systemd cannot read %s: %v", name, err))
		return nil
	}
	for _, assignment := range assignments {
		at := pos.Origin{File: name, Line: assignment.Line}
		if IsVariableName(assignment.Name) {
			e.set(assignment.Name, flags.Word{Text: assignment.Value, Origin: at})
		} else {
			e.Dropped = append(e.Dropped, flags.Word{Text: assignment.Name, Origin: at})
		}
	}
	e.Nameless = append(e.Nameless, namelessFlags(name, string(content), assignments)...)
	return nil
}

// namelessFlags returns the first flag of each line that is no part of a variable's value.
func namelessFlags(file, content string, assignments []Assignment) []flags.Word {
	var found []flags.Word
	offset := 0
	for i, line := range strings.Split(content, "\n") {
		isInValue := func(a Assignment) bool { return IsVariableName(a.Name) && a.Start < offset && offset < a.End }
		first := strings.TrimLeft(line, " \t\"'=")
		if strings.HasPrefix(first, "--") && !slices.ContainsFunc(assignments, isInValue) {
			flag, _, _ := strings.Cut(strings.Fields(first)[0], "=")
			found = append(found, flags.Word{Text: flag, Origin: pos.Origin{File: file, Line: i + 1}})
		}
		offset += len(line) + 1
	}
	return found
}

func (e *Environment) set(name string, value flags.Word) {
	e.Values[name] = value
	e.History[name] = append(e.History[name], value)
}

// unset applies one word of UnsetEnvironment=. The form NAME=VALUE removes the variable only if it has that value.
func (e *Environment) unset(word flags.Word) {
	name, value, onlyIfEqual := strings.Cut(word.Text, "=")
	current, isSet := e.Values[name]
	if isSet && (!onlyIfEqual || current.Text == value) {
		delete(e.Values, name)
		e.UnsetAt[name] = word.Origin
	}
}

// failIfRequired records the first problem with a file that is not optional.
func (e *Environment) failIfRequired(file EnvironmentFile, problem string) {
	if !file.Optional && e.Fault.Text == "" {
		e.Fault = flags.Word{Text: problem, Origin: file.Origin}
		e.FaultFile = file.Text
	}
}

// defaultEnvironment reads DefaultEnvironment= from the manager's own configuration.
func (s *Service) defaultEnvironment() []flags.Word {
	// Reading into a copy keeps mistakes in the manager's files out of the service's list of ignored lines.
	reader := Service{Index: s.Index, id: s.id, Fragment: s.Fragment, Lists: map[string][]flags.Word{}}
	for _, name := range append([]string{"/etc/systemd/system.conf"}, s.Index.ConfigFiles("systemd/system.conf.d")...) {
		content, _ := s.Index.files.ReadFile(name)
		for _, d := range unitfile.Parse(name, string(content)) {
			if d.Section == "Manager" && d.Key == "DefaultEnvironment" {
				reader.extendList(d.Key, d, reader.assignments(d))
			}
		}
	}
	return reader.Lists["DefaultEnvironment"]
}
