package report

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

var (
	// sourceWord is a variable, or all that stands between separators, with the separator that makes it a name.
	sourceWord = lazy.Regexp(`(\$\{\w+\}|(?:[^\s"'=,;:()\[\]{}]|:[^\s"'])+)(["']?[:=])?`)
	// isName is stricter before an equals sign, because base64 ends in one too.
	isName = lazy.Regexp(`^(?:[A-Za-z_./-]+["']?:|(?:[A-Z_]+|[a-z_./-]+|(?:[A-Z][a-z]+)+)=)$`)
	// isSyntax matches punctuation, a digit, a boolean, an option, a variable or a path of the system.
	isSyntax = lazy.Regexp(`^(?:\PL{1,2}|\.\.\.|true|false|-[A-Za-z]|--[a-z-]+|\$\{?[A-Z_]+\}?|` +
		`[<>-]*(?:[A-Za-z]:)?[/\\](?:bin|dev|etc|k|lib|opt|run|sbin|tmp|usr|var)(?:[/\\][\w./\\*-]*)?)$`)
)

// wordSet holds words that a result shows anyway.
type wordSet map[string]bool

func (s wordSet) add(texts ...string) wordSet {
	for _, each := range texts {
		for _, match := range sourceWord().FindAllStringSubmatch(strings.ReplaceAll(each, "`", " "), -1) {
			s[match[1]] = true
			s[strings.TrimRight(match[1], ".")] = true
		}
	}
	return s
}

// hideInSources leaves in each source line only names, syntax, and words that the result shows elsewhere.
// Anything may be a password, so a list of what to hide would never be complete.
func (r Result) hideInSources(original []Finding) {
	var shown wordSet
	for i, f := range r.Findings {
		if f.Source == "" {
			continue
		}
		if shown == nil {
			shown = wordSet{}.add(r.Argv...)
		}
		own := wordSet{}.add(f.Message, f.Fix)
		if rule := finding.Lookup(f.Code); rule != nil {
			own.add(rule.Doc)
		}
		if join := r.joinOf(f); join != nil {
			own.add(join.Name, join.Kind).add(join.Argv...)
		}
		r.Findings[i].Source = sourceWord().ReplaceAllStringFunc(original[i].Source, func(match string) string {
			parts := sourceWord().FindStringSubmatch(match)
			word, separator := parts[1], parts[2]
			if shown[word] || own[word] || isSyntax().MatchString(word) || isName().MatchString(match) {
				return match
			}
			return "..." + separator
		})
	}
}

// source shows a finding's line as a compiler does, with a mark under the subject.
func (p *textPage) source(f Finding) {
	line := text.Printable(strings.ReplaceAll(f.Source, "\t", " "))
	before, subject, after := cutAtSubject(line, f.Subject)
	const mostBefore = 50
	if runes := []rune(before); len(runes) > mostBefore && len(line) > lineWidth {
		before = "..." + string(runes[len(runes)-mostBefore:])
	}
	if runes, room := []rune(after), max(lineWidth-len(before+subject), 0); len(runes) > room {
		after = string(runes[:room]) + "..."
	}
	p.line("  %s %s", p.paint(faint, fmt.Sprintf("%4d |", f.Line)), before+subject+after)
	if subject != "" {
		margin := p.paint(faint, fmt.Sprintf("%*s |", max(len(fmt.Sprint(f.Line)), 4), ""))
		marks := p.paint(styleOf(f.Severity), strings.Repeat("^", utf8.RuneCountInString(subject)))
		p.line("  %s %s%s", margin, strings.Repeat(" ", utf8.RuneCountInString(before)), marks)
	}
}

// cutAtSubject finds a subject as a whole word. A template has a flag without its dashes, and a
// configuration file has only the last part of a field's path.
func cutAtSubject(line, subject string) (before, found, after string) {
	for _, name := range []string{subject, strings.TrimLeft(subject, "-"), strings.TrimPrefix(path.Ext(subject), ".")} {
		for _, match := range sourceWord().FindAllStringSubmatchIndex(line, -1) {
			if start, end := match[2], match[3]; line[start:end] == name {
				return line[:start], name, line[end:]
			}
		}
	}
	return "", "", line
}
