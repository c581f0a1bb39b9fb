package profile

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

var (
	// An assignment has the character before it, and its name. In a script only capitals tell it from an argument.
	upperCaseAssignment = lazy.Regexp(`(?m)(^|[\s;"']|\$env:)([A-Z_][A-Z0-9_]*)(?:=| = )`)
	anyAssignment       = lazy.Regexp(`(?m)(^|[\s"'])([A-Za-z_]\w*)=`)

	environmentFile    = lazy.Regexp(`^/etc/(?:default/|sysconfig/|environment$)|\.env$`)
	scriptFile         = lazy.Regexp(`(?i)^/etc/(?:conf\.d/|rc\.conf|crontab)|\.(?:sh|ps1|cmd|bat)$`)
	environmentSetting = lazy.Regexp(`(?m)^([ \t]*(?:Default|Manager)?Environment[ \t]*=)((?:\\\r?\n|.)*)`)

	// steersKubelet matches the variables that take effect without being named anywhere.
	steersKubelet = lazy.Regexp(`^(?:KUBELET_\w*ARGS|GRUB_CMDLINE\w*|PATH|IFS|GO[A-Z]+|LD_\w+)$`)
	// harmlessValue matches flags, paths, switches, small numbers, and what a script works out as it runs.
	harmlessValue = lazy.Regexp(`^["']?(?:--[a-z]|\$[({A-Za-z]|` + "`" + `|/(?:etc|opt|run|usr|var)/|` +
		`(?:(?i:true|false|yes|no)|\d{0,3})["']?$)`)
)

// nothing is harmless among the values of the option environment, which are promised to stay out of every report.
func nothing(string) bool { return false }

func (m masker) variablesOfFile(name, content string) string {
	switch {
	case name == "/etc/kubeletsvc/kubelet.env":
		return m.variables(content, anyAssignment(), nothing)
	case environmentFile().MatchString(name):
		return m.variables(content, anyAssignment(), harmlessValue().MatchString)
	case strings.HasPrefix(content, "#!") || scriptFile().MatchString(name):
		return m.variables(content, upperCaseAssignment(), harmlessValue().MatchString)
	}
	return environmentSetting().ReplaceAllStringFunc(content, func(setting string) string {
		key, list, _ := strings.Cut(setting, "=")
		// The space keeps the first assignment from being read as a line of its own.
		return key + "=" + m.variables(" "+list, anyAssignment(), harmlessValue().MatchString)[1:]
	})
}

// variables withholds the value of each variable that nothing uses.
func (m masker) variables(content string, assignment *regexp.Regexp, isHarmless func(value string) bool) string {
	isScript := strings.HasPrefix(content, "#!")
	var out strings.Builder
	done := 0
	for _, match := range assignment.FindAllStringSubmatchIndex(content, -1) {
		before, name, start := content[match[2]:match[3]], content[match[4]:match[5]], match[1]
		if match[4] < done {
			continue
		}
		isWholeLine := !isScript && (match[4] == 0 || content[match[4]-1] == '\n')
		end := start + valueLength(content[start:], before, isWholeLine)
		value := content[start:end]
		if !m.used[strings.ToLower(name)] && !steersKubelet().MatchString(name) && !isHarmless(value) {
			value = withheld(value)
		}
		out.WriteString(content[done:start] + value)
		done = end
	}
	return out.String() + content[done:]
}

var (
	shellWord   = lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;"'\\])*`)
	wholeLine   = lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'[^']*')?(?s:\\.|[^\r\n])*`)
	untilDouble = lazy.Regexp(`^(?s:\\.|[^"\\\n])*`)
	untilSingle = lazy.Regexp(`^[^'\n]*`)
)

// valueLength finds the end of a value, given the character before its name.
func valueLength(rest, before string, isWholeLine bool) int {
	value := shellWord()
	switch {
	case before == `"`:
		value = untilDouble()
	case before == "'":
		value = untilSingle()
	case isWholeLine:
		value = wholeLine()
	}
	return len(value.FindString(rest))
}

// piece matches an escape, a specifier of systemd's, or a run of characters that mean nothing to a parser.
var piece = lazy.Regexp(`(?s)\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\[0-7]{3}|\\.|%[\w%]|[^\s"'\\%\x{FFFD}]+`)

// withheld keeps a value's quotes, spaces and escapes, because a check may find a fault in those.
func withheld(value string) string {
	return piece().ReplaceAllStringFunc(value, func(text string) string {
		switch {
		case text[0] == '\\' && len(text) > len(`\n`):
			return `\x20` // An escape by number could spell a secret out.
		case text[0] == '\\' || text[0] == '%':
			return text
		}
		return Withheld
	})
}

// sections match the parts of a configuration whose values are all credentials, whatever their names.
var sections = []func() *regexp.Regexp{
	// A kubeconfig's user and a credential provider's variables, as YAML blocks. withoutSections finds their end.
	lazy.Regexp(`(?m)^[ \t-]*(?:user|env):[ \t]*\r?\n()`),
	// The same in JSON or on one line, and the launcher's variables.
	lazy.Regexp(`\b(?:user|env|environment)"?:\s*[\[{]((?:"(?:[^"\\]|\\.)*"|[^"\]}]|\}\s*,\s*\{)*)`),
	// containerd's logins and headers for a registry.
	lazy.Regexp(`(?m)^[ \t]*\[.*\.(?:auth|auths\..+|headers?)\].*\n((?:[ \t]*(?:[^\[\s].*)?\r?\n?)*)`),
	lazy.Regexp(`\b(?:auth|headers?)\s*=\s*\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)`),
}

// withoutSections withholds every value in those parts, and keeps their names and their shape.
func withoutSections(content string) string {
	for i, section := range sections {
		for done := 0; ; {
			match := section().FindStringSubmatchIndex(content[done:])
			if match == nil {
				break
			}
			start, end := done+match[2], done+match[3]
			if i == 0 {
				end = start + blockLength(content[start:], strings.IndexAny(content[done+match[0]:], "ue"))
			}
			masked := scalar().ReplaceAllStringFunc(content[start:end], withoutValue)
			content = content[:start] + masked + content[end:]
			done = start + len(masked)
		}
	}
	return content
}

// blockLength returns the length of the YAML block below a key that is in the given column.
func blockLength(rest string, column int) int {
	length := 0
	for line := range strings.Lines(rest) {
		words := strings.TrimLeft(line, " ")
		indent := len(line) - len(words)
		isInside := indent > column || indent == column && strings.HasPrefix(words, "-")
		if !isInside && strings.TrimSpace(words) != "" {
			break
		}
		length += len(line)
	}
	return length
}

var (
	// scalar matches a name with its colon or equals sign, or else a value.
	scalar = lazy.Regexp(`(?:"(?:[^"\\]|\\.)*"|'[^'\n]*')(?:[ \t]*[:=])?|[\w.-]+(?::\s|:$|[ \t]+=)|` +
		`[^\s\[\]{},|>#:=-][^\r\n\[\]{},]*`)
	isName = lazy.Regexp(`(?:["' \t]=|["'][ \t]*:|^[\w.-]+:\s?)$`)
	// A kubeconfig names its certificate and key, which the checks look for.
	credentialFile = lazy.Regexp(`^["']?(?:[A-Za-z]:)?[/\\].*\.(?:pem|crt|key)["']?\s*$`)
)

func withoutValue(word string) string {
	if isName().MatchString(word) || credentialFile().MatchString(word) {
		return word
	}
	// kubelet refuses a number or a switch where it wants a string, so each stays one.
	if _, err := strconv.ParseFloat(strings.TrimSpace(word), 64); err == nil {
		return "0"
	}
	if _, err := strconv.ParseBool(strings.TrimSpace(word)); err == nil {
		return word
	}
	return withheld(word)
}
