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
		unread := Unread{Origin: d.Origin, Text: d.Key + "=" + d.Value, IsComment: d.IsComment}
		switch {
		case d.IsComment:
			unread.Why = "is commented out"
			unread.Fix = "Remove the comment mark."
		case fault.Text != "":
			unread.Why = fmt.Sprintf("is never reached: systemd stops reading at %s (%s)", fault.Origin, fault.Text)
			unread.Fix = "Correct that line."
		case d.Section != "Service":
			unread.Why = "is not under [Service], so systemd ignores it"
			unread.Fix = "Put a [Service] line above it."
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
		// An empty value does not clear dependencies.
		s.Lists[d.Key] = append(s.Lists[d.Key], s.expanded(d.Origin, strings.Fields(d.Value)...)...)
	}
	for _, list := range []string{"Condition", "Assert"} {
		if test, isOfList := strings.CutPrefix(d.Key, list); isOfList {
			s.extendList(list, d, s.expanded(d.Origin, test+"="+d.Value))
		}
	}
	s.UnitSettings[d.Key] = flags.Word{Text: d.Value, Origin: d.Origin}
}

// extendList adds a line's words to a list, or clears the list if the line is empty.
func (s *Service) extendList(list string, d unitfile.Directive, words []flags.Word) {
	s.Lists[list] = append(s.Lists[list], words...)
	if d.Value == "" {
		s.Lists[list] = nil
	}
}

// expanded replaces the specifiers in each text, and leaves out a text that has an unknown one.
func (s *Service) expanded(origin pos.Origin, texts ...string) []flags.Word {
	var words []flags.Word
	for _, text := range texts {
		if word, err := s.expandSpecifiers(text, origin); err == nil {
			words = append(words, word)
		}
	}
	return words
}

// choices lists the values of the settings that we rely on and that take only certain ones.
var choices = map[string][]string{
	"Type":    {"simple", "exec", "forking", "oneshot", "dbus", "notify", "notify-reload", "idle"},
	"Restart": {"no", "always", "on-success", "on-failure", "on-abnormal", "on-abort", "on-watchdog"},
}

func (s *Service) applyService(d unitfile.Directive) (err error) {
	switch d.Key {
	case "ExecStart":
		if d.Value == "" {
			s.Replaced = append(s.Replaced, s.Commands...)
		}
		s.Commands, err = s.appendCommands(s.Commands, d)
	case "ExecStartPre", "ExecCondition":
		s.Hooks, err = s.appendCommands(s.Hooks, d)
	case "ExecStartPost", "ExecReload", "ExecStop", "ExecStopPost":
		s.LaterCommands, err = s.appendCommands(s.LaterCommands, d)
	case "Environment":
		s.extendList(d.Key, d, s.assignments(d))
	case "EnvironmentFile":
		s.applyEnvironmentFile(d)
	case "BindPaths", "BindReadOnlyPaths":
		s.extendList("BindPaths", d, s.words(d)) // systemd keeps both kinds in one list.
	case "ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "ExecPaths", "NoExecPaths", "TemporaryFileSystem",
		"RuntimeDirectory", "StateDirectory", "CacheDirectory", "LogsDirectory", "ConfigurationDirectory",
		"SupplementaryGroups", "UnsetEnvironment":
		s.extendList(d.Key, d, s.words(d))
	case "LoadCredential", "SetCredential":
		s.extendList(d.Key, d, s.expanded(d.Origin, d.Value))
	case "TimeoutSec", "TimeoutStartSec":
		// Both set the start timeout, and an empty value does not clear it.
		if d.Value != "" {
			s.Settings["TimeoutStartSec"] = flags.Word{Text: d.Value, Origin: d.Origin}
		}
	default:
		err = s.applySingleValue(d)
	}
	return err
}

// outputSince holds the release that added each later way of writing output to a file.
var outputSince = map[string]int{"append": 240, "truncate": 248}

func (s *Service) applySingleValue(d unitfile.Directive) error {
	word, err := s.expandSpecifiers(d.Value, d.Origin)
	if err != nil {
		// Not every setting has specifiers, so the text may be meant as it is.
		word = flags.Word{Text: d.Value, Origin: d.Origin, Computed: true}
	}
	needsPath := d.Key == "WorkingDirectory" && d.Value != "" && d.Value != "~" && !strings.HasPrefix(d.Value, "-")
	isOutput := d.Key == "StandardOutput" || d.Key == "StandardError"
	outputKind, _, _ := strings.Cut(d.Value, ":")
	switch allowed, release := choices[d.Key], s.Index.Release; {
	case needsPath && (err != nil || !IsPlainPath(word.Text)):
		return errors.New("the folder is not a plain absolute path")
	case isOutput && release != 0 && release < outputSince[outputKind]:
		s.ignore(d.Origin, fmt.Sprintf("systemd %d ignores this line, because it has no such kind of output.", release),
			"Use file: or the journal.")
	case allowed != nil && !slices.Contains(allowed, d.Value):
		s.ignore(d.Origin, "systemd ignores this line, because "+d.Key+"= has no such value.",
			"Use one of these: "+strings.Join(allowed, ", ")+".")
	default:
		s.Settings[d.Key] = word
	}
	return nil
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

// assignments returns those words of a line that have the form NAME=VALUE.
func (s *Service) assignments(d unitfile.Directive) []flags.Word {
	var assignments []flags.Word
	for _, word := range s.words(d) {
		if name, _, hasValue := strings.Cut(word.Text, "="); hasValue && IsVariableName(name) {
			assignments = append(assignments, word)
		} else {
			s.ignore(d.Origin, "systemd ignores a word of this "+d.Key+"=, because it is not of the form NAME=VALUE.",
				`If a value has spaces, put quotes around its whole assignment: "NAME=one two".`)
		}
	}
	return assignments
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
		const why = "has no plain absolute path, so systemd ignores it"
		const fix = `Write an absolute path, without quotes and without "..".`
		s.Unread = append(s.Unread, Unread{Origin: d.Origin, Text: d.Value, Why: why, Fix: fix})
		s.ignore(d.Origin, "systemd ignores this EnvironmentFile=, because it has no plain absolute path.", fix)
		return
	}
	word.Text = path.Clean(pattern)
	s.EnvironmentFiles = append(s.EnvironmentFiles, EnvironmentFile{Word: word, Optional: optional})
}

// IsPlainPath reports whether systemd accepts a path in a setting: it must be absolute and have no "..".
func IsPlainPath(name string) bool {
	return path.IsAbs(name) && !slices.Contains(strings.Split(name, "/"), "..")
}
