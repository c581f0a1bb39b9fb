package unit

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// applyFile merges one file into the service. It returns the fault at which systemd stops reading, if there is one.
func (s *Service) applyFile(name string, content []byte) (fault flags.Word) {
	if text.IsUTF16(content) {
		s.UTF16 = append(s.UTF16, name)
	}
	for _, d := range unitfile.Parse(name, string(content)) {
		if fault.Text == "" && !d.IsComment {
			if err := s.apply(d); err != nil {
				fault = flags.Word{Text: err.Error(), Origin: d.Origin}
			}
		}
		unread := Unread{File: name, Line: d.Line, Text: d.Key + "=" + d.Value}
		switch {
		case d.IsComment:
			unread.Why = Commented
		case fault.Text != "":
			unread.Why = AfterFault
			unread.By = fmt.Sprintf("%s (%s)", fault.Origin, fault.Text)
		case d.Section != "Service":
			unread.Why = OutsideSection
		default:
			continue
		}
		s.Unread = append(s.Unread, unread)
	}
	return fault
}

// apply merges one line into the service. An error ends the reading of its file.
func (s *Service) apply(d unitfile.Directive) error {
	if d.Fault != nil {
		return d.Fault
	}
	if !s.checkKey(d) {
		return nil
	}
	switch d.Section {
	case "Unit":
		s.applyUnit(d)
	case "Service":
		if err := s.applyService(d); err != nil {
			return fmt.Errorf("%s=: %w", d.Key, err)
		}
	}
	return nil
}

func (s *Service) ignore(at pos.Origin, problem, fix string) {
	s.Ignored = append(s.Ignored, Ignored{at, problem, fix})
}

func (s *Service) applyUnit(d unitfile.Directive) {
	switch d.Key {
	case "Wants", "Requires", "Requisite", "BindsTo", "Upholds", "Conflicts", "After":
		for name := range strings.FieldsSeq(d.Value) {
			s.appendToList(d.Key, name, d.Origin)
		}
		return
	}
	for _, list := range []string{"Condition", "Assert"} {
		test, isOfList := strings.CutPrefix(d.Key, list)
		if !isOfList {
			continue
		}
		if d.Value == "" {
			s.Lists[list] = nil
		} else {
			s.appendToList(list, test+"="+d.Value, d.Origin)
		}
		return
	}
	s.UnitSettings[d.Key] = flags.Word{Text: d.Value, Origin: d.Origin}
}

func (s *Service) appendToList(list, value string, origin pos.Origin) {
	if word, err := s.expandSpecifiers(value, origin); err == nil {
		s.Lists[list] = append(s.Lists[list], word)
	}
}

// choices lists the values of the settings that we rely on and that take only certain ones.
var choices = map[string][]string{
	"Type":    {"simple", "exec", "forking", "oneshot", "dbus", "notify", "notify-reload", "idle"},
	"Restart": {"no", "always", "on-success", "on-failure", "on-abnormal", "on-abort", "on-watchdog"},
}

// applyService follows systemd's rule that an empty value clears a list.
func (s *Service) applyService(d unitfile.Directive) (err error) {
	clears := d.Value == ""
	switch d.Key {
	case "ExecStart":
		if clears {
			s.Replaced = append(s.Replaced, s.Commands...)
			s.Commands = nil
		}
		s.Commands, err = s.appendCommands(s.Commands, d)
	case "ExecStartPre", "ExecCondition":
		s.Hooks, err = s.appendCommands(withoutCleared(s.Hooks, d), d)
	case "ExecStartPost", "ExecReload", "ExecStop", "ExecStopPost":
		s.LaterCommands, err = s.appendCommands(withoutCleared(s.LaterCommands, d), d)
	case "Environment":
		if clears {
			s.Environment = nil
		}
		s.Environment = append(s.Environment, s.variables(d)...)
	case "UnsetEnvironment":
		if clears {
			s.Unset = nil
		}
		s.Unset = append(s.Unset, s.words(d)...)
	case "EnvironmentFile":
		s.applyEnvironmentFile(d)
	case "BindPaths", "BindReadOnlyPaths":
		if clears { // systemd keeps both kinds in one list.
			s.Lists["BindPaths"] = nil
		}
		s.Lists["BindPaths"] = append(s.Lists["BindPaths"], s.words(d)...)
	case "ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "ExecPaths", "NoExecPaths", "TemporaryFileSystem",
		"RuntimeDirectory", "StateDirectory", "CacheDirectory", "LogsDirectory", "ConfigurationDirectory",
		"SupplementaryGroups":
		if clears {
			s.Lists[d.Key] = nil
		}
		s.Lists[d.Key] = append(s.Lists[d.Key], s.words(d)...)
	case "LoadCredential", "SetCredential":
		if clears {
			s.Lists[d.Key] = nil
		} else {
			s.appendToList(d.Key, d.Value, d.Origin)
		}
	case "TimeoutSec", "TimeoutStartSec":
		// Both set the start timeout, and an empty value does not clear it.
		if !clears {
			s.Settings["TimeoutStartSec"] = flags.Word{Text: d.Value, Origin: d.Origin}
		}
	case "WorkingDirectory":
		err = s.applyWorkingDirectory(d)
	default:
		s.applySingleValue(d)
	}
	return err
}

// withoutCleared drops the commands of the line's own key, if the line is empty.
func withoutCleared(commands []Command, d unitfile.Directive) []Command {
	if d.Value != "" {
		return commands
	}
	return slices.DeleteFunc(commands, func(command Command) bool { return command.Key == d.Key })
}

// applyWorkingDirectory refuses a required folder that is not a plain absolute path, as systemd does.
func (s *Service) applyWorkingDirectory(d unitfile.Directive) error {
	word, err := s.expandSpecifiers(d.Value, d.Origin)
	needsPath := d.Value != "" && d.Value != "~" && !strings.HasPrefix(d.Value, "-")
	if needsPath && (err != nil || !IsPlainPath(word.Text)) {
		return errors.New("the folder is not a plain absolute path")
	}
	s.applySingleValue(d)
	return nil
}

func (s *Service) applySingleValue(d unitfile.Directive) {
	if s.isTooNewOutput(d) {
		s.ignore(d.Origin, fmt.Sprintf("systemd %d ignores this line, because it has no such kind of output.",
			s.index.Release), "Use file: or the journal.")
		return
	}
	if allowed, isChoice := choices[d.Key]; isChoice && !slices.Contains(allowed, d.Value) {
		s.ignore(d.Origin, "systemd ignores this line, because "+d.Key+"= has no such value.",
			"Use one of these: "+strings.Join(allowed, ", ")+".")
		return
	}
	word, err := s.expandSpecifiers(d.Value, d.Origin)
	if err != nil {
		// Not every setting has specifiers, so the text may be meant as it is.
		word = flags.Word{Text: d.Value, Origin: d.Origin, Computed: true}
	}
	s.Settings[d.Key] = word
}

// outputSince holds the release that added each later way of writing output to a file.
var outputSince = map[string]int{"append": 240, "truncate": 248}

func (s *Service) isTooNewOutput(d unitfile.Directive) bool {
	isOutput := d.Key == "StandardOutput" || d.Key == "StandardError"
	kind, _, _ := strings.Cut(d.Value, ":")
	return isOutput && s.index.Release != 0 && s.index.Release < outputSince[kind]
}

// words splits a value as systemd does. It skips a word with an unknown specifier, and stops at bad quoting.
func (s *Service) words(d unitfile.Directive) []flags.Word {
	var words []flags.Word
	texts, err := settingWords.split(d.Value)
	if err != nil {
		s.ignoreRest(d, err)
	}
	for _, text := range texts {
		word, err := s.expandSpecifiers(text, d.Origin)
		if err != nil {
			s.ignore(d.Origin, "systemd ignores a word of this "+d.Key+"=, because it has an unknown % specifier.",
				"Write %% for a percent sign.")
		} else if unitfile.IsClean(word.Text) {
			words = append(words, word)
		}
	}
	return words
}

// ignoreRest records that systemd gives up on a value at a word that it cannot read.
func (s *Service) ignoreRest(d unitfile.Directive, err error) {
	s.ignore(d.Origin, fmt.Sprintf("systemd ignores this %s= from the faulty word on, because %v.", d.Key, err),
		"Correct that word. A value goes on to the next line only if this line ends in a backslash.")
}

func (s *Service) variables(d unitfile.Directive) []Variable {
	var variables []Variable
	for _, word := range s.words(d) {
		name, value, isAssignment := strings.Cut(word.Text, "=")
		if !isAssignment || !IsVariableName(name) {
			s.ignore(d.Origin, "systemd ignores a word of this "+d.Key+"=, because it is not of the form NAME=VALUE.",
				`If a value has spaces, put quotes around its whole assignment: "NAME=one two".`)
			continue
		}
		word.Text = value
		variables = append(variables, Variable{name, word})
	}
	return variables
}

func (s *Service) applyEnvironmentFile(d unitfile.Directive) {
	if d.Value == "" {
		for _, file := range s.EnvironmentFiles {
			file.DroppedAt = d.Origin
			s.DroppedFiles = append(s.DroppedFiles, file)
		}
		s.EnvironmentFiles = nil
		return
	}
	word, err := s.expandSpecifiers(d.Value, d.Origin)
	pattern, optional := strings.CutPrefix(word.Text, "-")
	if err != nil || !IsPlainPath(pattern) {
		s.Unread = append(s.Unread, Unread{File: d.File, Line: d.Line, Text: d.Value, Why: BadPath})
		s.ignore(d.Origin, "systemd ignores this EnvironmentFile=, because it has no plain absolute path.",
			`Write an absolute path, without quotes and without "..".`)
		return
	}
	word.Text = path.Clean(pattern)
	s.EnvironmentFiles = append(s.EnvironmentFiles, EnvironmentFile{Word: word, Optional: optional})
}

// IsPlainPath reports whether systemd accepts a path in a setting: it must be absolute and have no "..".
func IsPlainPath(name string) bool {
	return path.IsAbs(name) && !slices.Contains(strings.Split(name, "/"), "..")
}
