// Package placeholder knows the values of a template that are filled in later, by clusterctl or on the machine.
package placeholder

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

const (
	variablePattern = `\$\{[ \t]*[A-Za-z_](?:[^{}\n]|\$\{[^{}\n]*\})*\}`
	// templatePattern matches a {{ ... }}, which may quote another, a line's Jinja statements, and a [[[ ... ]]].
	templatePattern = `\{\{(?:[^{}\n]|\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\})*\}\}|\{\{ *"\{\{" *\}\}.*?\}\}(?:" *\}\})?|` +
		`\{%.*%\}|\[\[\[ *\.[^\]\n]*\]\]\]`
	// StandInPattern matches the word that stands in for a placeholder.
	StandInPattern     = `unknown(\d+)value`
	placeholderPattern = variablePattern + "|" + templatePattern
)

var (
	variable       = lazy.Regexp(variablePattern)
	template       = lazy.Regexp(templatePattern)
	standIn        = lazy.Regexp(StandInPattern)
	anyPlaceholder = lazy.Regexp(placeholderPattern)
	// clusterctl turns $$ into $, and does not read what follows as a variable.
	escapeOrPlaceholder = lazy.Regexp(`\$\$|` + placeholderPattern)
)

// In reports whether a text holds a value that is filled in later: a ${VAR}, a {{ ... }}, or the word that
// stands in for one in StandIns.
func In(text string) bool {
	// The plain searches are much faster than the pattern, and nearly every text fails them.
	isCandidate := strings.ContainsAny(text, "{[") || strings.Contains(text, "unknown")
	return isCandidate && standInOrPlaceholder().MatchString(text)
}

// Is reports whether a node is a scalar that holds a placeholder.
func Is(node *yamltree.Node) bool { return node.Is(yamltree.Scalar) && In(node.Text) }

// IsWhole reports whether a text is one placeholder and nothing else.
func IsWhole(text string) bool { return text != "" && anyPlaceholder().FindString(text) == text }

// HasVariable reports whether a text holds a ${VAR}, which clusterctl fills in.
func HasVariable(text string) bool { return variable().MatchString(text) }

// StandIns replaces placeholders with plain words, because their spaces, quotes and dollar signs would mean something
// to YAML, systemd or a shell that the real value would not. Equal placeholders get the same word.
type StandIns struct {
	written []string
	words   map[string]string
}

func (s *StandIns) wordFor(written string) string {
	if s.words == nil {
		s.words = map[string]string{}
	}
	if s.words[written] == "" {
		// Number 0 is script.Computed.
		s.written = append(s.written, written)
		s.words[written] = "unknown" + strconv.Itoa(len(s.written)) + "value"
	}
	return s.words[written]
}

// Hide replaces every placeholder. Text that looks like a stand-in gets one too, so that Restore gives it back.
func (s *StandIns) Hide(text string) string {
	if strings.Contains(text, "unknown") {
		return standInOrPlaceholder().ReplaceAllStringFunc(text, s.wordFor)
	}
	if strings.ContainsAny(text, "{[") {
		return anyPlaceholder().ReplaceAllStringFunc(text, s.wordFor)
	}
	return text
}

var standInOrPlaceholder = lazy.Regexp(StandInPattern + "|" + placeholderPattern)

// HideInFile is Hide for a file's content. There ${VAR} belongs to a shell or to systemd, unless clusterctl has yet
// to process the template.
func (s *StandIns) HideInFile(content string, unrendered bool) string {
	if !unrendered {
		return template().ReplaceAllStringFunc(content, s.wordFor)
	}
	return escapeOrPlaceholder().ReplaceAllStringFunc(content, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return s.wordFor(found)
	})
}

// computedAtBoot is how a value that a command works out is shown. It is a placeholder itself.
const computedAtBoot = "${computed at boot}"

// Restore puts the placeholders back, each passed through unquote. It stops once they add up to the limit on text.
func (s *StandIns) Restore(text string, unquote func(string) string) string {
	if !strings.Contains(text, "unknown") {
		return text
	}
	restored := 0
	return standIn().ReplaceAllStringFunc(text, func(word string) string {
		index, err := strconv.Atoi(word[len("unknown") : len(word)-len("value")])
		switch {
		case err != nil || index > len(s.written) || restored > yamltree.MaxText:
			return word
		case index == 0:
			return computedAtBoot
		}
		restored += len(s.written[index-1])
		return unquote(s.written[index-1])
	})
}

// AsWritten is Restore for a text that has no quotes to undo.
func (s *StandIns) AsWritten(text string) string { return s.Restore(text, strings.Clone) }

var onlyStandIns = lazy.Regexp(`^[ \t]*(?:` + StandInPattern + `[ \t]*)+$`)

// IsOnlyStandIns reports whether a line holds stand-ins and nothing else.
func IsOnlyStandIns(line string) bool { return onlyStandIns().MatchString(line) }

// Words lists the stand-ins that have been given out.
func (s *StandIns) Words() []string {
	return append(slices.Sorted(maps.Values(s.words)), script.Computed)
}

var withDefault = lazy.Regexp(`\$\$|\$\{[ \t]*[A-Za-z_]\w*[ \t]*:?[=-]((?:[^{}\n]|\$\{[^{}\n]*\})*)\}`)

// WithDefaults fills in each ${VAR:=default} as clusterctl does if the variable is not set.
func WithDefaults(text string) string {
	return withDefault().ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return found
		}
		return withDefault().FindStringSubmatch(found)[1]
	})
}

var escapeOrVariable = lazy.Regexp(`\$\$|\$\{#\w+\}|` + variablePattern)

// FillVariables does what clusterctl would if every variable had the one value.
func FillVariables(text, value string) string {
	return escapeOrVariable().ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return value
	})
}
