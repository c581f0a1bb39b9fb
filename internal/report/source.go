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
	// isSyntax matches punctuation, a small number, a version, an option, a variable or a path of the system.
	isSyntax = lazy.Regexp(`^(?:\PL{1,2}|\.\.\.|\d{1,3}[A-Za-z]{1,2}|v\d[\d.]+|[a-z0-9.-]+\.io/v\w+|-[A-Za-z]|--[a-z-]+|` +
		`\$\{?[A-Z_]+\}?|[<>-]*(?:[A-Za-z]:)?[/\\](?:bin|dev|etc|k|lib|opt|run|sbin|tmp|usr|var)(?:[/\\][\w./\\*-]*)?)$`)
	// isPlainDirective matches the settings of a unit that take neither a command nor a variable.
	isPlainDirective = lazy.Regexp(`^(?:After|Before|Wants|Requires|Type|Restart|Kill|User|Group|Supplementary|Standard|` +
		`Condition|Assert|Protect|Private|ReadWrite|ReadOnly|Bind|Working|Root|Limit|CPU|Memory|EnvironmentFile)\w*=[^=]*$`)
)

// commonWords are those of scripts, units and fstab that are nobody's password.
const commonWords = `true false yes no on off none null auto defaults sw swap tmpfs ext4 xfs bind
	if then else fi for in do done test exec exit export set eval source env nice sudo nohup sh bash powershell
	echo printf cat tee sed awk grep cp mv rm ln mkdir touch chmod chown mount curl sleep sysctl swapon swapoff
	systemctl start stop restart enable disable mask nssm kubelet kubeadm containerd Service Unit Install`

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

// safeSource leaves in a finding's line only names, syntax, and words that the result shows elsewhere.
// Anything may be a password, so a list of what to hide would never be complete.
func (r Result) safeSource(f Finding, line string, shown func() wordSet) string {
	if line == "" || strings.Contains(f.File, "/systemd/") && isPlainDirective().MatchString(line) {
		return f.Source
	}
	own := wordSet{}.add(f.Message, f.Fix)
	if rule := finding.Lookup(f.Code); rule != nil {
		own.add(rule.Doc)
	}
	if join := r.joinOf(f); join != nil {
		own.add(join.Name, join.Kind).add(join.Argv...)
	}
	return sourceWord().ReplaceAllStringFunc(line, func(match string) string {
		parts := sourceWord().FindStringSubmatch(match)
		word, separator := parts[1], parts[2]
		if own[word] || isSyntax().MatchString(word) || isName().MatchString(match) || shown()[word] {
			return match
		}
		return "..." + separator
	})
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
