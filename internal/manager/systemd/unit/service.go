package unit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// Service is a unit and its drop-ins, merged.
type Service struct {
	index *Index
	id    string
	// Fragment is the unit's own file, or "" if there is none.
	Fragment string
	Masked   bool
	DropIns  []string
	// UTF16 lists those of its files that systemd can make nothing of.
	UTF16 []string
	// Fault is why systemd refuses to load the unit, if it does.
	Fault flags.Word
	// Unparsable means that the fault is in the unit's own file, beyond any drop-in's help.
	Unparsable bool

	Commands, Hooks []Command
	// Replaced lists the commands that a later empty ExecStart= threw away.
	Replaced []Command

	Environment      []Variable
	EnvironmentFiles []EnvironmentFile
	Unset            []flags.Word
	// DroppedFiles lists the environment files that an empty EnvironmentFile= threw away.
	DroppedFiles []EnvironmentFile

	// Settings holds the last value of every other key, and Lists the words of dependencies, conditions and pathLists.
	Settings map[string]flags.Word
	Lists    map[string][]flags.Word
	Unread   []Unread
}

// Variable is a value in the environment, and where it was set.
type Variable struct {
	Name string
	flags.Word
}

// EnvironmentFile is one EnvironmentFile= line.
type EnvironmentFile struct {
	flags.Word // a glob
	Optional   bool
	DroppedAt  flags.Origin
}

// Load reads a service. What is wrong with the unit is in the result; an error
// means that we could not read it.
func (x *Index) Load(name string) (*Service, error) {
	s := &Service{index: x, Settings: map[string]flags.Word{}, Lists: map[string][]flags.Word{}}
	var id string
	var err error
	id, s.Fragment = x.fragment(name)
	if s.DropIns, s.Unread, err = x.dropIns(id); err != nil || s.Fragment == "" {
		return s, err
	}
	content, err := x.files.ReadFile(s.Fragment)
	if isUnopenable(err) {
		s.Fragment = ""
		return s, nil
	}
	if s.Masked = len(content) == 0; err != nil || s.Masked {
		return s, err
	}
	// systemd learns that a name is an alias only after it has read the unit's own file.
	s.id = name
	s.Lists["Wants"], s.Lists["Requires"] = x.linked(id+".wants"), x.linked(id+".requires")
	s.Fault = s.applyFile(s.Fragment, content)
	s.id = id
	for _, dropIn := range s.DropIns {
		content, err := x.files.ReadFile(dropIn)
		if err != nil && !isUnopenable(err) {
			return nil, err
		}
		// A fault in a drop-in ends that file, but the unit still loads.
		s.applyFile(dropIn, content)
	}
	if s.Unparsable = s.Fault.Text != ""; !s.Unparsable {
		s.Fault = s.validate()
	}
	return s, nil
}

// applyFile returns the fault that ended it early, if one did.
func (s *Service) applyFile(name string, content []byte) (fault flags.Word) {
	if text.IsUTF16(content) {
		s.UTF16 = append(s.UTF16, name)
	}
	for _, d := range parseUnitFile(name, string(content)) {
		unread := Unread{File: name, Line: d.Line, Text: d.key + "=" + d.value}
		switch {
		case d.isComment:
			unread.Why = Commented
		case fault.Text != "":
			unread.Why, unread.By = AfterFault, fault.String()+" ("+fault.Text+")"
		case d.fault != "":
			fault = flags.Word{Text: d.fault, Origin: d.Origin}
			continue
		case d.section == "Unit":
			s.applyUnit(d)
			unread.Why = OutsideSection // for a [Service] setting that strayed here
		case d.section == "Service":
			err := s.applyService(d)
			if err == nil {
				continue
			}
			fault = flags.Word{Text: d.key + "=: " + err.Error(), Origin: d.Origin}
			unread.Why, unread.By = AfterFault, fault.String()+" ("+fault.Text+")"
		default:
			unread.Why = OutsideSection
		}
		s.Unread = append(s.Unread, unread)
	}
	return fault
}

func (s *Service) applyUnit(d directive) {
	switch d.key {
	case "Wants", "Requires", "Requisite", "BindsTo", "After":
		for name := range strings.FieldsSeq(d.value) {
			if word, err := s.expandSpecifiers(name, d.Origin); err == nil {
				s.Lists[d.key] = append(s.Lists[d.key], word)
			}
		}
	case "RefuseManualStart":
		s.Settings[d.key] = flags.Word{Text: d.value, Origin: d.Origin}
	}
	for _, list := range []string{"Condition", "Assert"} {
		if test, ok := strings.CutPrefix(d.key, list); ok && d.value == "" {
			s.Lists[list] = nil
		} else if word, err := s.expandSpecifiers(test+"="+d.value, d.Origin); ok && err == nil {
			s.Lists[list] = append(s.Lists[list], word)
		}
	}
}

var choices = map[string][]string{
	"Type":    {"simple", "exec", "forking", "oneshot", "dbus", "notify", "notify-reload", "idle"},
	"Restart": {"no", "always", "on-success", "on-failure", "on-abnormal", "on-abort", "on-watchdog"},
}

// pathLists are the settings that hide or replace paths, for this service alone.
var pathLists = []string{"BindPaths", "BindReadOnlyPaths", "ExecPaths", "InaccessiblePaths", "MountImages", "NoExecPaths", "TemporaryFileSystem"}

func (s *Service) applyService(d directive) (err error) {
	if slices.Contains(pathLists, d.key) {
		if d.value == "" {
			s.Lists[d.key] = nil
		}
		s.Lists[d.key] = append(s.Lists[d.key], s.words(d)...)
	}
	switch d.key {
	case "ExecStart":
		if d.value == "" {
			s.Replaced, s.Commands = append(s.Replaced, s.Commands...), nil
		}
		s.Commands, err = s.appendCommands(s.Commands, d)
	case "ExecStartPre", "ExecCondition":
		if d.value == "" {
			s.Hooks = slices.DeleteFunc(s.Hooks, func(hook Command) bool { return hook.Key == d.key })
		}
		s.Hooks, err = s.appendCommands(s.Hooks, d)
	case "Environment":
		if d.value == "" {
			s.Environment = nil
		}
		s.Environment = append(s.Environment, s.variables(d)...)
	case "UnsetEnvironment":
		if d.value == "" {
			s.Unset = nil
		}
		s.Unset = append(s.Unset, s.words(d)...)
	case "EnvironmentFile":
		s.applyEnvironmentFile(d)
	default:
		if allowed, isChoice := choices[d.key]; !isChoice || slices.Contains(allowed, d.value) {
			s.Settings[d.key] = flags.Word{Text: d.value, Origin: d.Origin}
		}
	}
	return err
}

// words skips one with an unknown specifier, and stops at bad quoting.
func (s *Service) words(d directive) []flags.Word {
	var words []flags.Word
	texts, _ := settingWords.split(d.value)
	for _, text := range texts {
		if word, err := s.expandSpecifiers(text, d.Origin); err == nil && isClean(word.Text) {
			words = append(words, word)
		}
	}
	return words
}

func (s *Service) variables(d directive) []Variable {
	var variables []Variable
	for _, word := range s.words(d) {
		if name, value, ok := strings.Cut(word.Text, "="); ok && IsVariableName(name) {
			word.Text = value
			variables = append(variables, Variable{name, word})
		}
	}
	return variables
}

func (s *Service) applyEnvironmentFile(d directive) {
	if d.value == "" {
		for _, file := range s.EnvironmentFiles {
			file.DroppedAt = d.Origin
			s.DroppedFiles = append(s.DroppedFiles, file)
		}
		s.EnvironmentFiles = nil
	}
	word, err := s.expandSpecifiers(d.value, d.Origin)
	file := EnvironmentFile{Word: word}
	file.Text, file.Optional = strings.CutPrefix(word.Text, "-")
	if err == nil && path.IsAbs(file.Text) && !slices.Contains(strings.Split(file.Text, "/"), "..") {
		file.Text = path.Clean(file.Text)
		s.EnvironmentFiles = append(s.EnvironmentFiles, file)
	} else if d.value != "" {
		s.Unread = append(s.Unread, Unread{File: d.File, Line: d.Line, Text: d.value, Why: BadPath})
	}
}

func (s *Service) validate() flags.Word {
	kind, restart := s.Settings["Type"], s.Settings["Restart"]
	fault := func(at flags.Origin, format string, args ...any) flags.Word {
		return flags.Word{Text: fmt.Sprintf(format, args...), Origin: at}
	}
	switch {
	case len(s.Commands) == 0:
		return fault(flags.Origin{File: s.Fragment}, "it has no ExecStart=")
	case len(s.Commands) > 1 && kind.Text != "oneshot":
		return fault(s.Commands[1].Origin, "this is a second ExecStart=, with no empty ExecStart= before it to replace the one at %s", s.Commands[0].Origin)
	case kind.Text == "oneshot" && (restart.Text == "always" || restart.Text == "on-success"):
		return fault(kind.Origin, "Type=oneshot does not go with Restart=%s", restart.Text)
	case kind.Text == "dbus" && s.Settings["BusName"].Text == "":
		return fault(kind.Origin, "Type=dbus needs BusName=")
	}
	return flags.Word{}
}
