package profile

import (
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// sections match the parts of a configuration whose values are all credentials, whatever their names.
var sections = []lazy.Pattern{
	// A kubeconfig's user and a credential provider's variables, as YAML blocks. withoutSections finds their end.
	lazy.Regexp(`(?m)^[ \t-]*(?:user|env):[ \t]*\r?\n()`),
	// The same in JSON or on one line, and the launcher's variables.
	lazy.Regexp(`\b(?:user|env|environment)"?:\s*[\[{]((?:"(?:[^"\\]|\\.)*"|[^"\]}]|\}\s*,\s*\{)*)`),
	// containerd's logins and headers for a registry, up to the next heading or the end of a here-document.
	lazy.Regexp(`(?m)^[ \t]*\[.*\.(?:auth|auths\..+|headers?)\].*\n` +
		`((?:[ \t]*(?:(?:[\w"'.-]+[ \t]*=|["'\]#]).*)?\r?(?:\n|\z))*)`),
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
	return vocabulary{}.mask(word)
}
