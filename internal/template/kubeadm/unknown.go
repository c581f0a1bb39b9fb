package kubeadm

import (
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

const (
	variablePattern    = `\$\{[ \t]*[A-Za-z_](?:[^{}\n]|\$\{[^{}\n]*\})*\}`
	templatePattern    = `\{\{[^{}\n]*\}\}`
	standInPattern     = `unknown(\d+)value`
	placeholderPattern = variablePattern + "|" + templatePattern
)

var (
	variable    = lazy.Regexp(variablePattern)
	template    = lazy.Regexp(templatePattern)
	standIn     = lazy.Regexp(standInPattern)
	placeholder = lazy.Regexp(placeholderPattern)
	// clusterctl turns $$ into $, and does not read what follows as a variable.
	escapeOrPlaceholder = lazy.Regexp(`\$\$|` + placeholderPattern)
)

// HasUnknown reports whether a text holds a value that is filled in later: a ${VAR}, a {{ ... }}, or the word that
// stands in for one in a Prediction.
func HasUnknown(text string) bool {
	// The plain searches are much faster than the pattern, and nearly every text fails them.
	isCandidate := strings.Contains(text, "{") || strings.Contains(text, "unknown")
	return isCandidate && standInOrPlaceholder().MatchString(text)
}

// standIns replaces placeholders with plain words, because their spaces, quotes and dollar signs would mean something
// to YAML, systemd or a shell that the real value would not. Equal placeholders get the same word.
type standIns struct {
	written []string
	words   map[string]string
}

func (s *standIns) wordFor(written string) string {
	if s.words == nil {
		s.words = map[string]string{}
	}
	if s.words[written] == "" {
		s.words[written] = "unknown" + strconv.Itoa(len(s.written)) + "value"
		s.written = append(s.written, written)
	}
	return s.words[written]
}

// hide replaces every placeholder. Text that looks like a stand-in gets one too, so that restore gives it back.
func (s *standIns) hide(text string) string {
	if strings.Contains(text, "unknown") {
		return standInOrPlaceholder().ReplaceAllStringFunc(text, s.wordFor)
	}
	if strings.Contains(text, "${") || strings.Contains(text, "{{") {
		return placeholder().ReplaceAllStringFunc(text, s.wordFor)
	}
	return text
}

var standInOrPlaceholder = lazy.Regexp(standInPattern + "|" + placeholderPattern)

// hideInFile is hide for a file's content. There ${VAR} belongs to a shell or to systemd, unless clusterctl has yet
// to process the template.
func (s *standIns) hideInFile(content string, unrendered bool) string {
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

// restore puts the placeholders back, each passed through unquote. It stops once they add up to MaxSize.
func (s *standIns) restore(text string, unquote func(string) string) string {
	if len(s.written) == 0 || !strings.Contains(text, "unknown") {
		return text
	}
	restored := 0
	return standIn().ReplaceAllStringFunc(text, func(word string) string {
		index, err := strconv.Atoi(word[len("unknown") : len(word)-len("value")])
		if err != nil || index >= len(s.written) || restored > MaxSize {
			return word
		}
		restored += len(s.written[index])
		return unquote(s.written[index])
	})
}

func unchanged(text string) string { return text }
