package unit

import (
	"fmt"
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Service is a unit and its drop-ins, merged.
type Service struct {
	Index *Index
	// id is the name that specifiers such as %n stand for.
	id string
	// Fragment is the unit's own file, or "" if there is none.
	Fragment string
	Masked   bool
	DropIns  []string
	// UTF16 lists those of its files that are in UTF-16, which systemd cannot read.
	UTF16 []string
	// Fault is why systemd refuses to load the unit, if it does.
	Fault flags.Word
	// Unparsable means that the fault is in the unit's own file, so that no drop-in can repair it.
	Unparsable bool

	// Commands come from ExecStart=, and Hooks from ExecCondition= and ExecStartPre=.
	Commands, Hooks []Command
	// LaterCommands come from the other Exec settings, which run after the start.
	LaterCommands []Command
	// Replaced lists the commands that a later empty ExecStart= threw away.
	Replaced []Command

	EnvironmentFiles []EnvironmentFile
	// DroppedFiles lists the environment files that an empty EnvironmentFile= threw away.
	DroppedFiles []EnvironmentFile

	// Lists holds the words of the settings that add up, such as dependencies, variables and sandbox paths. All
	// conditions are under "Condition" or "Assert", in the form "PathExists=/a".
	Lists map[string][]flags.Word
	// Settings holds the last value of every other [Service] setting, and UnitSettings the same for [Unit].
	Settings, UnitSettings map[string]flags.Word

	// Unread lists what has no effect, so that a lost setting can be traced to it.
	Unread []Unread
	// Ignored lists the mistakes that systemd passes over with only a line in its log.
	Ignored []Ignored
}

// Ignored is a line that systemd ignores, in whole or in part.
type Ignored struct {
	pos.Origin
	// Problem and Fix are full sentences. They never quote a value, because it may be a secret.
	Problem, Fix string
}

// EnvironmentFile is one EnvironmentFile= line. Its text is a glob pattern.
type EnvironmentFile struct {
	flags.Word
	Optional bool
	// DroppedAt is the empty EnvironmentFile= that cancels this line, if one does.
	DroppedAt pos.Origin
}

// Load reads a service. What is wrong with the unit is in the result; an error means that we could not read it.
func (x *Index) Load(name string) (*Service, error) {
	id, fragment := x.fragment(name)
	s := &Service{
		Index:        x,
		Fragment:     fragment,
		Lists:        map[string][]flags.Word{},
		Settings:     map[string]flags.Word{},
		UnitSettings: map[string]flags.Word{},
	}
	var err error
	s.DropIns, s.Unread, err = x.dropIns(id)
	if err != nil || fragment == "" {
		return s, err
	}
	content, err := x.files.ReadFile(fragment)
	if isUnopenable(err) {
		s.Fragment = ""
		return s, nil
	}
	if err != nil {
		return s, err
	}
	if len(content) == 0 {
		s.Masked = true
		return s, nil
	}
	for suffix, key := range linkFolders {
		for _, dir := range x.dirs {
			s.Lists[key] = append(s.Lists[key], x.linksIn(path.Join(dir, id+suffix))...)
		}
	}

	// systemd learns that a name is an alias only after it has read the unit's own file.
	s.id = name
	s.Fault = s.applyFile(fragment, content)
	s.Unparsable = s.Fault.Text != ""
	s.id = id
	for _, dropIn := range s.DropIns {
		content, err := x.files.ReadFile(dropIn)
		if err != nil && !isUnopenable(err) {
			return nil, err
		}
		// A fault in a drop-in ends the reading of that file, but the unit still loads.
		if fault := s.applyFile(dropIn, content); fault.Text != "" {
			s.ignore(fault.Origin, "systemd ignores the file from this line on ("+fault.Text+").", "Correct this line.")
		}
	}
	if !s.Unparsable {
		s.Fault = s.validate()
	}
	return s, nil
}

// validate returns the fault that systemd finds in the merged settings, if there is one.
func (s *Service) validate() flags.Word {
	kind := s.Settings["Type"]
	restart := s.Settings["Restart"].Text
	fault := func(at pos.Origin, format string, args ...any) flags.Word {
		return flags.Word{Text: fmt.Sprintf(format, args...), Origin: at}
	}
	switch {
	case len(s.Commands) == 0:
		return fault(pos.Origin{File: s.Fragment}, "it has no ExecStart=")
	case len(s.Commands) > 1 && kind.Text != "oneshot":
		return fault(s.Commands[1].Origin,
			"this is a second ExecStart=, with no empty ExecStart= before it to replace the one at %s",
			s.Commands[0].Origin)
	case kind.Text == "oneshot" && (restart == "always" || restart == "on-success"):
		return fault(kind.Origin, "Type=oneshot does not go with Restart=%s", restart)
	case kind.Text == "dbus" && s.Settings["BusName"].Text == "":
		return fault(kind.Origin, "Type=dbus needs BusName=")
	}
	return flags.Word{}
}

// AllCommands lists the commands of every Exec setting.
func (s *Service) AllCommands() []Command { return slices.Concat(s.Hooks, s.Commands, s.LaterCommands) }
