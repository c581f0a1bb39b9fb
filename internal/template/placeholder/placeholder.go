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
	placeholderPattern = variablePattern + "|" + templatePattern
)

var (
	variable             = lazy.Regexp(variablePattern)
	template             = lazy.Regexp(templatePattern)
	anyPlaceholder       = lazy.Regexp(placeholderPattern)
	standIn              = lazy.Regexp(script.ComputedPattern)
	standInOrVariable    = lazy.Regexp(script.ComputedPattern + "|" + variablePattern)
	standInOrPlaceholder = lazy.Regexp(script.ComputedPattern + "|" + placeholderPattern)
	// clusterctl turns $$ into $, and does not read what follows as a variable.
	escapeOrPlaceholder = lazy.Regexp(`\$\$|` + placeholderPattern)
	escapeOrVariable    = lazy.Regexp(`\$\$|\$\{#\w+\}|` + variablePattern)
	escapeOrDefault     = lazy.Regexp(`\$\$|\$\{[ \t]*[A-Za-z_]\w*[ \t]*:?[=-]((?:[^{}\n]|\$\{[^{}\n]*\})*)\}`)
)

// mayMatch is much faster than the patterns, and nearly every text fails it.
func mayMatch(text string) bool {
	return strings.Contains(text, "{") || strings.Contains(text, "[[[") || strings.Contains(text, "$$") ||
		strings.Contains(text, "unknown")
}

func replace(pattern lazy.Pattern, text string, with func(found string) string) string {
	if !mayMatch(text) {
		return text
	}
	return pattern().ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return with(found)
	})
}

// In reports whether a text holds a value that is filled in later: a ${VAR}, a {{ ... }}, or the word that
// stands in for one in StandIns.
func In(text string) bool { return mayMatch(text) && standInOrPlaceholder().MatchString(text) }

// Is reports whether a node is a scalar that holds a placeholder.
func Is(node *yamltree.Node) bool { return In(node.Str()) }

// IsWhole reports whether a text is one placeholder and nothing else.
func IsWhole(text string) bool { return mayMatch(text) && anyPlaceholder().FindString(text) == text }

// HasVariable reports whether a text holds a ${VAR}, which clusterctl fills in.
func HasVariable(text string) bool { return variable().MatchString(text) }

// FillVariables does what clusterctl would if every variable had the one value.
func FillVariables(text, value string) string {
	return replace(escapeOrVariable, text, func(string) string { return value })
}

// WithDefaults fills in each ${VAR:=default} as clusterctl does if the variable is not set.
func WithDefaults(text string) string {
	return escapeOrDefault().ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return found
		}
		return escapeOrDefault().FindStringSubmatch(found)[1]
	})
}

// StandIns replaces placeholders with plain words, because their spaces, quotes and dollar signs would mean something
// to YAML, systemd or a shell that the real value would not. Equal placeholders get the same word.
type StandIns struct {
	// words has the word for each placeholder, and written is its reverse.
	words, written map[string]string
}

func (s *StandIns) wordFor(written string) string {
	if s.words == nil {
		s.words, s.written = map[string]string{}, map[string]string{}
	}
	if s.words[written] == "" {
		// Number 0 is script.Computed.
		word := "unknown" + strconv.Itoa(len(s.words)+1) + "value"
		s.words[written], s.written[word] = word, written
	}
	return s.words[written]
}

// Hide replaces every placeholder. Text that looks like a stand-in gets one too, so that Restore gives it back.
func (s *StandIns) Hide(text string) string {
	if !strings.Contains(text, "unknown") {
		// This pattern is the faster one on a whole document.
		return replace(anyPlaceholder, text, s.wordFor)
	}
	return replace(standInOrPlaceholder, text, s.wordFor)
}

// HideVariables is Hide for only a ${VAR}. To the management cluster, which runs a ClusterClass's templates, a
// {{ ... }} is no placeholder.
func (s *StandIns) HideVariables(text string) string {
	return replace(standInOrVariable, text, s.wordFor)
}

// HideInFile is Hide for a file's content. There ${VAR} belongs to a shell or to systemd, unless clusterctl has yet
// to process the template.
func (s *StandIns) HideInFile(content string, unrendered bool) string {
	if unrendered {
		return replace(escapeOrPlaceholder, content, s.wordFor)
	}
	return replace(template, content, s.wordFor)
}

// Restore puts the placeholders back, each passed through unquote. It stops once they add up to the limit on text.
func (s *StandIns) Restore(text string, unquote func(string) string) string {
	restored := 0
	return replace(standIn, text, func(word string) string {
		if word == script.Computed {
			// This is a placeholder itself.
			return "${computed at boot}"
		}
		if s.written[word] == "" || restored > yamltree.MaxText {
			return word
		}
		restored += len(s.written[word])
		return unquote(s.written[word])
	})
}

// AsWritten is Restore for a text that has no quotes to undo.
func (s *StandIns) AsWritten(text string) string { return s.Restore(text, strings.Clone) }

// Words lists the stand-ins that have been given out.
func (s *StandIns) Words() []string {
	return append(slices.Sorted(maps.Keys(s.written)), script.Computed)
}
