// Package secret recognises credentials in text, for the reports and the profiles that must not hold them.
package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// Hidden stands in the place of a secret.
const Hidden = "(hidden)"

// Hide puts Hidden in the place of each credential in a text.
func Hide(text string) string {
	return replace(text, kinds, hideWhole)
}

// HideVariables hides the value of every variable that a script or a unit sets, whatever its name, unless the
// value is a path, flags or another variable.
func HideVariables(text string) string { return replace(text, variables, hideWhole) }

var variables = []kind{{[]string{"="}, lazy.Regexp(`(?m)"[A-Z][A-Z0-9_]*=([^-/$"\n][^"\n]*)"|` +
	`(?:^|[ \t']|Environment=)[A-Z][A-Z0-9_]*=(?:"([^-/$"][^"]*)"|'([^-/$'][^']*)'|([^-/$"'\s]\S*))`)}}

func hideWhole(string) string { return Hidden }

// HideInFile is Hide for a file that will be parsed again. It keeps the lines, quotes, punctuation and references
// to variables, and puts a plain word such as hidden1 in the place of each word of a credential.
func HideInFile(content string) string {
	return replace(content, kinds, func(credential string) string {
		// The words are numbered, because a mapping may not have two keys alike.
		count := 0
		return wordOrVariable().ReplaceAllStringFunc(credential, func(word string) string {
			if word[0] == '$' || word[0] == '\\' {
				return word
			}
			count++
			return fmt.Sprint("hidden", count)
		})
	})
}

var wordOrVariable = lazy.Regexp(`\$\{?[A-Z_]+\b|\\.|[\pL\pN][\pL\pN_+/.-]*`)

// IsField reports whether a field of kubelet's configuration, by its dotted path, holds credentials.
func IsField(path string) bool { return strings.HasPrefix(path, "staticPodURLHeader") }

// A kind is one way in which credentials are written.
type kind struct {
	// hints are in lower case, and every match has one. They spare nearly all texts the pattern, which is slow.
	hints []string
	// pattern has the credential in whichever of its groups matches.
	pattern func() *regexp.Regexp
}

const (
	headerFlag = `-manifest.?url.?headers?`
	// name is how the name of a variable, a flag or a key ends if its value is a credential.
	name = `(?:password|passwd|passphrase|_pass|_pwd|secret|token|credentials?|[_"]auth|key-data|` +
		`(?:api|access|secret|private|account|certificate|license).?key(?:_id)?)`
	value = `(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|([^\s"']*[^\s"',;\\]))`
)

var nameHints = []string{"pass", "pwd", "secret", "token", "credential", "_auth", `"auth`, "key"}

var kinds = []kind{
	// A header may hold spaces, so it goes on to the next flag, variable or operator. Misspelt flags count too.
	{[]string{"header"}, lazy.Regexp(`(?i)` + headerFlag + `(?:=|[ \t]+)["']?(?:\(hidden\)[\s.,]|` +
		`((?:\S*[^\s"',\\])(?:["',\\]*[ \t]+(?:[^\s$;|&>"',\\-]|["',-]?[^\s$"',\\-])(?:\S*[^\s"',\\])?)*))`)},
	{[]string{"header"}, lazy.Regexp(`staticPodURLHeader["']?:\s*\{((?:"[^"\n]*"|[^}])+)\}`)},
	{[]string{"header"}, lazy.Regexp(`(?m)^staticPodURLHeader:.*\n[ \t]+(.*(?:\n[ \t].*)*)`)},
	// A URL's password, or its user if that is all there is, and its query.
	{[]string{"@"}, lazy.Regexp(`://(?:[^/:@\s]*:([^\s"']+)|([^/:\s"']+))@`)},
	{[]string{"?"}, lazy.Regexp(`://[^?\s"']*\?([^\s"']*[^\s"'.,:])`)},
	{[]string{"proxy="}, lazy.Regexp(`(?i)proxy=["']?[^\s/:@"']+:([^\s/"'][^\s"']*)@`)},
	{nameHints, lazy.Regexp(`(?i)` + name + `(?:"[ \t]*:[ \t]*|[ \t]+=[ \t]*|=)` + value)},
	{nameHints, lazy.Regexp(`(?im)(?:(?:^[ \t-]*|["'])[\w.-]*` + name + `:|--[\w-]*` + name + `)[ \t]+` + value)},
	{[]string{"bearer ", "basic "}, lazy.Regexp(`(?i)authorization: *(?:bearer|basic) +([^\s"']+)`)},
	// A command substitution stands in an argument as it is written, with any login of its program.
	{[]string{"$("}, lazy.Regexp(`\$\([^()\n]* (?:-[pu]|--user) +["']?([^\s"'()+-][^\s"')]*)`)},
	{[]string{"private key"}, lazy.Regexp(`(?s)PRIVATE KEY-----\s*(\w.*?)\s*(?:-----END|$)`)},
}

// isHarmless knows the values that a name such as CSINodeExpandSecret or GOOGLE_CREDENTIALS has without being secret.
var isHarmless = lazy.Regexp(`^(?:[\w.-]+:/\w[\w./-]*|` +
	`(?i:true|false)(?:,.*)?|\$\{?[A-Za-z_:]+\}?|\$\(.*|--.*|[|>]-?|` +
	`(?:[A-Za-z]:)?[/\\](?:etc|var|run|opt|usr|root|home)[/\\].*)$`)

func replace(text string, kinds []kind, standIn func(credential string) string) string {
	lower := strings.ToLower(text)
	isInText := func(hint string) bool { return strings.Contains(lower, hint) }
	for _, k := range kinds {
		if !slices.ContainsFunc(k.hints, isInText) {
			continue
		}
		var out strings.Builder
		done := 0
		for _, match := range k.pattern().FindAllStringSubmatchIndex(text, -1) {
			for group := range slices.Chunk(match[2:], 2) {
				start, end := group[0], group[1]
				if start >= 0 && !isHarmless().MatchString(text[start:end]) {
					out.WriteString(text[done:start] + standIn(text[start:end]))
					done = end
				}
			}
		}
		text = out.String() + text[done:]
	}
	return text
}

var (
	isHeaderFlag     = lazy.Regexp(`(?i)` + headerFlag + `(=|\s|$)`)
	isCredentialFlag = lazy.Regexp(`(?i)^--[\w-]*` + name + `$`)
	isFlag           = lazy.Regexp(`^--[a-z][a-z_-]*(=|$)`)
	isAssignment     = lazy.Regexp(`^[A-Z][A-Z0-9_]*=[^-/$]`)
)

// Among returns the credentials in kubelet's arguments that Hide could not tell from the words around them:
//   - a whole header, or else the words that spaces have split off, as in --manifest-url-header=A: Bearer x;
//   - the value in --token x;
//   - the other variables of a file, which an unclosed quote has made into arguments.
func Among(args []string) []string {
	var words []string
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		switch {
		case strings.Contains(strings.ToLower(arg), "header") && isHeaderFlag().MatchString(arg):
			splitOff := args[i+1:]
			if next := slices.IndexFunc(splitOff, isFlag().MatchString); next >= 0 {
				splitOff = splitOff[:next]
			}
			if _, header, _ := strings.Cut(arg, "="); len(splitOff) == 0 {
				words = append(words, header)
			}
			words = append(words, splitOff...)
		case strings.HasPrefix(arg, "-"):
		case isValue && isCredentialFlag().MatchString(args[i-1]), !isValue && isAssignment().MatchString(arg):
			words = append(words, arg)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" || word == Hidden })
}
