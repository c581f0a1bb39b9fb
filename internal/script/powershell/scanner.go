package powershell

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// The limits on what is read. Beyond them, a script counts as one that we cannot read.
const (
	maxSize    = 256 << 10
	maxNesting = 200
	maxSteps   = 200_000
	maxCalls   = 64
)

// parser reads straight from the text, because what a character means in PowerShell depends on the grammar around it.
// After its first fault it stands at the end of the text, so that every loop ends.
type parser struct {
	rest string
	at   pos.Origin
	// constants has the variables that name the script's file. It is nil for code in a string, which is all at one place.
	constants map[string]string
	nesting   int
	// fault is what we cannot parse, and where it is. PowerShell itself may accept it.
	fault flags.Word
}

// token returns a pattern for the start of the text. What comes after must match too, but is not a part of the token.
func token(itself, after string) lazy.Pattern {
	return lazy.Regexp(`^(` + itself + `)(?:` + after + `)`)
}

const (
	wordEnd = `$|[ \t\n&(),;{}|]`
	blank   = "[ \t]+|`\n|<#(?s:.*?)#>|#.*"
)

var (
	blanks       = token(`(?:`+blank+`)*`, "")
	blankLines   = token(`(?:`+blank+`|\n)*`, "")
	endOfWord    = token(``, wordEnd)
	keyword      = token(`[A-Za-z]+`, wordEnd+`|[\[$"']`)
	variableName = token(`[$^?]|\{[\w:(). -]+\}|[\w?]+(?::[\w?]+)?`, "")
	plainText    = token(`[\w=./\\:-]+`, "")
	brackets     = token(`\[(?:[^\[\]'"]|'[^']*'|"[^"]*"|\[[\w.,]*\])*\]`, "")
	// metRequirement matches the #Requires lines that every service on a supported Windows meets.
	metRequirement = lazy.Regexp(`(?m)#requires (-runasadministrator|-version +(3|3\.0|5|5\.[01])) *$`)
)

// script reads the whole text.
func (p *parser) script() *block {
	if len(p.rest) > maxSize {
		p.fail(fmt.Sprintf("a script of over %d KiB", maxSize>>10))
	}
	unmet := metRequirement().ReplaceAllString(strings.ToLower(p.rest), "")
	if before, _, isFound := strings.Cut(unmet, "#requires -"); isFound {
		p.advance(before)
		p.fail("a #Requires line")
	}
	return p.block("")
}

func (p *parser) fail(what string) {
	p.fault = cmp.Or(p.fault, flags.Word{Text: what, Origin: p.at})
	p.rest = ""
}

func (p *parser) unexpected() { p.fail("syntax that we do not read") }

// nest counts one more level, and returns the function that ends it.
func (p *parser) nest() func() {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail("a script that is nested too deeply")
	}
	return func() { p.nesting-- }
}

func (p *parser) advance(passed string) {
	if p.constants != nil {
		p.at.Line += strings.Count(passed, "\n")
	}
}

func (p *parser) take(length int) string {
	taken := p.rest[:min(length, len(p.rest))]
	p.rest = p.rest[len(taken):]
	p.advance(taken)
	return taken
}

func (p *parser) isAt(chars string) bool { return p.rest != "" && strings.Contains(chars, p.rest[:1]) }

func (p *parser) sees(token lazy.Pattern) bool { return token().MatchString(p.rest) }

// scan takes a token, or returns "" if it does not come next.
func (p *parser) scan(token lazy.Pattern) string {
	if match := token().FindStringSubmatch(p.rest); match != nil {
		return p.take(len(match[1]))
	}
	return ""
}

func (p *parser) accept(text string) bool {
	return strings.HasPrefix(p.rest, text) && p.take(len(text)) == text
}

func (p *parser) expect(text string) {
	p.scan(blankLines)
	if !p.accept(text) {
		p.unexpected()
	}
}

// goesOn skips blank lines, and reports whether more comes before the closing bracket. If not, it takes that bracket.
func (p *parser) goesOn(closer string) bool {
	p.scan(blankLines)
	if p.rest != "" && !p.isAt(closer) {
		return true
	}
	p.expect(closer)
	return false
}

// acceptKeyword looks past line ends, and stays where it was if the keyword is not there.
func (p *parser) acceptKeyword(word string) bool {
	ahead := *p
	ahead.scan(blankLines)
	isThere := strings.EqualFold(ahead.scan(keyword), word)
	if isThere {
		*p = ahead
	}
	return isThere
}

// variable reads what follows a dollar sign. It returns "" if no name does.
func (p *parser) variable() string {
	name := p.scan(variableName)
	hasStrayColon := p.isAt(":") && (strings.Contains(name, ":") || !strings.HasPrefix(p.rest, "::"))
	if name == "" && p.isAt("{") || name != "" && name[0] != '{' && hasStrayColon {
		p.unexpected()
	}
	return strings.ToLower(strings.Trim(name, "{}"))
}

// reference returns the node for the value of a variable.
func (p *parser) reference(name string) node {
	if constant, isConstant := p.constants[name]; isConstant {
		return constant
	}
	return variable(name)
}

// types reads the types and attributes that come next, and returns what is between their brackets in lower case.
func (p *parser) types() []string {
	var names []string
	for p.scan(blankLines); p.sees(brackets); p.scan(blankLines) {
		names = append(names, p.typeName())
	}
	return names
}

func (p *parser) typeName() string {
	name := strings.ToLower(p.scan(brackets))
	return strings.TrimPrefix(name[1:len(name)-1], "system.")
}

// quoted reads a string from its opening quote.
func (p *parser) quoted() template {
	quote := p.take(1)
	var parts template
	for p.rest != "" {
		switch {
		case p.accept(quote + quote):
			parts = append(parts, quote)
		case p.accept(quote):
			return parts
		default:
			parts = append(parts, p.piece(quote == `"`, false))
		}
	}
	p.fail("a string without its closing quote")
	return nil
}

// hereString reads what follows the first line of a here-string.
func (p *parser) hereString(quote string) template {
	var parts template
	for closer := quote + "@"; p.rest != ""; closer = "\n" + quote + "@" {
		if p.accept(closer) {
			return parts
		}
		parts = append(parts, p.piece(quote == `"`, true))
	}
	p.fail("a here-string without its end")
	return nil
}

// bareWord reads an argument that does not begin with a quote, though it may hold some.
func (p *parser) bareWord() template {
	if p.sees(endOfWord) || p.isAt("<>#]") {
		p.unexpected()
	}
	var parts template
	for !p.sees(endOfWord) {
		switch {
		case p.isAt(`"'`):
			parts = append(parts, p.quoted()...)
		case p.accept("`\n"):
			// This does not continue the line, and what it does depends on the file's line ends.
			p.fail("a backtick that touches the word before it")
		default:
			parts = append(parts, p.piece(true, false))
		}
	}
	return parts
}

// piece reads the next characters of a string, or the variable or subexpression that stands there.
func (p *parser) piece(expands, inHereString bool) node {
	switch {
	case p.sees(plainText):
		return p.scan(plainText)
	case !expands:
	case p.accept("$("):
		return p.embedded(inHereString)
	case p.accept("$"):
		if name := p.variable(); name != "" {
			return p.reference(name)
		}
		return "$"
	case !p.accept("`"):
	case p.isAt("eu"):
		p.fail("an escape that differs between PowerShell's versions")
	case p.isAt("0abfnrtv"):
		return string("\x00\a\b\f\n\r\t\v"[strings.Index("0abfnrtv", p.take(1))])
	}
	// Windows PowerShell reads a file without a byte-order mark in the machine's code page, in which some bytes of
	// UTF-8 are quotation marks.
	c, size := utf8.DecodeRuneInString(p.rest)
	if c >= utf8.RuneSelf && !isMark(c) {
		p.fail("a character outside ASCII")
	}
	return p.take(size)
}

// embedded reads the rest of a $(...) within a string. PowerShell finds its end by counting brackets, even those in
// quotes, and undoes the string's escaped quotes before it parses what is inside.
func (p *parser) embedded(inHereString bool) node {
	length := 0
	for open := 1; open > 0 && length < len(p.rest); length++ {
		switch p.rest[length] {
		case '(':
			open++
		case ')':
			open--
		}
	}
	inner := *p
	inner.rest = p.take(length)
	if !inHereString {
		inner.rest = strings.NewReplacer(`""`, `"`, "`\"", `"`).Replace(inner.rest)
	}
	body := inner.statements(")")
	if p.fault = inner.fault; p.fault.Text != "" || inner.rest != "" {
		p.unexpected()
	}
	return subexpression{body: body}
}
