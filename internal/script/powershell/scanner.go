package powershell

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits on what is read. Beyond them, a script counts as one that we cannot read.
const (
	maxSize    = 256 << 10
	maxNesting = 200
	maxSteps   = 200_000
	maxCalls   = 32
)

const (
	letters    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits     = "0123456789"
	nameChars  = letters + digits + "_"
	endsAWord  = " \t\n&(),;{}|"
	endOfInput = 0
)

// parser reads straight from the text, because what a character means in PowerShell depends on the grammar around it.
// After its first fault it stands at the end of the text, so that every loop ends.
type parser struct {
	rest    string
	line    int
	nesting int
	fault   *syntaxFault
}

// syntaxFault is text that we cannot parse. PowerShell itself may accept it.
type syntaxFault struct {
	line int
	what string
}

func parse(source string) (block, *syntaxFault) {
	p := parser{rest: source, line: 1}
	if len(source) > maxSize {
		p.fail(fmt.Sprintf("a script of over %d KiB", maxSize>>10))
	}
	script := p.block(endOfInput)
	return script, p.fault
}

func (p *parser) fail(what string) {
	if p.fault == nil {
		p.fault = &syntaxFault{p.line, what}
	}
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

func (p *parser) peek() byte {
	if p.rest == "" {
		return endOfInput
	}
	return p.rest[0]
}

func (p *parser) isAt(chars string) bool { return strings.IndexByte(chars, p.peek()) >= 0 }

func (p *parser) atWordEnd() bool { return p.rest == "" || p.isAt(endsAWord) }

func (p *parser) take(length int) string {
	taken := p.rest[:min(length, len(p.rest))]
	p.rest = p.rest[len(taken):]
	p.line += strings.Count(taken, "\n")
	return taken
}

// takeCharacter refuses what is not ASCII. Windows PowerShell reads a file without a byte-order mark in the machine's
// code page, in which some bytes of UTF-8 are quotation marks.
func (p *parser) takeCharacter() string {
	c, size := utf8.DecodeRuneInString(p.rest)
	if c >= utf8.RuneSelf && !isMark(c) {
		p.fail("a character outside ASCII")
	}
	return p.take(size)
}

func (p *parser) takeAll(chars string) string {
	return p.take(len(p.rest) - len(strings.TrimLeft(p.rest, chars)))
}

func (p *parser) accept(text string) bool {
	found := strings.HasPrefix(p.rest, text)
	if found {
		p.take(len(text))
	}
	return found
}

func (p *parser) expect(text string) {
	p.skipLines()
	if !p.accept(text) {
		p.unexpected()
	}
}

// keyword returns the next word in lower case, if it consists of letters alone. It does not take it.
func (p *parser) keyword() string {
	ahead := *p
	word := ahead.takeAll(letters)
	if !ahead.atWordEnd() && !ahead.isAt(`[$"'`) {
		return ""
	}
	return strings.ToLower(word)
}

// acceptKeyword looks past line ends, and stays where it was if the keyword is not there.
func (p *parser) acceptKeyword(word string) bool {
	ahead := *p
	ahead.skipLines()
	if ahead.keyword() != word {
		return false
	}
	ahead.take(len(word))
	*p = ahead
	return true
}

// skipSpace skips blanks, comments and continuations within one line.
func (p *parser) skipSpace() {
	for {
		p.takeAll(" \t")
		switch {
		case p.accept("`\n"):
		case p.accept("<#"):
			comment, _, isClosed := strings.Cut(p.rest, "#>")
			if !isClosed {
				p.unexpected()
			}
			p.take(len(comment) + len("#>"))
		case p.peek() == '#':
			comment, _, _ := strings.Cut(p.rest, "\n")
			if strings.HasPrefix(strings.ToLower(comment), "#requires -") && !isMetRequirement(comment) {
				p.fail("a #Requires line")
			}
			p.take(len(comment))
		default:
			return
		}
	}
}

// isMetRequirement reports whether every service on a supported Windows meets a #Requires line.
func isMetRequirement(comment string) bool {
	switch strings.ToLower(strings.Join(strings.Fields(comment)[1:], " ")) {
	case "-runasadministrator", "-version 3", "-version 3.0", "-version 5", "-version 5.0", "-version 5.1":
		return true
	}
	return false
}

func (p *parser) skipLines() {
	p.skipSpace()
	for p.accept("\n") {
		p.skipSpace()
	}
}

// variableName reads what follows a dollar sign. It returns "" if no name does.
func (p *parser) variableName() string {
	if p.isAt("$^?") {
		return p.take(1)
	}
	if p.accept("{") {
		name := p.takeAll(nameChars + ":()-. ")
		p.expect("}")
		return strings.ToLower(name)
	}
	name := p.takeAll(nameChars + "?")
	if name != "" && !strings.HasPrefix(p.rest, "::") && p.accept(":") {
		name += ":" + p.takeAll(nameChars+"?")
	}
	if strings.HasSuffix(name, ":") || strings.Contains(name, ":") && p.peek() == ':' {
		p.unexpected()
	}
	return strings.ToLower(name)
}

// quoted reads a string from its opening quote.
func (p *parser) quoted() template {
	quote := p.take(1)
	var parts template
	for {
		switch {
		case p.rest == "":
			p.fail("a string without its closing quote")
			return nil
		case p.accept(quote + quote):
			parts = append(parts, quote)
		case p.accept(quote):
			return parts
		default:
			parts = append(parts, p.piece(quote == `"`, false))
		}
	}
}

// hereString reads from the quote that follows the @.
func (p *parser) hereString() template {
	quote := p.take(1)
	p.takeAll(" \t")
	if !p.accept("\n") {
		p.unexpected()
	}
	var parts template
	for closer := quote + "@"; !p.accept(closer); closer = "\n" + quote + "@" {
		if p.rest == "" {
			p.fail("a here-string without its end")
			break
		}
		parts = append(parts, p.piece(quote == `"`, true))
	}
	return parts
}

// bareWord reads an argument that does not begin with a quote, though it may hold some.
func (p *parser) bareWord() template {
	var parts template
	for !p.atWordEnd() {
		switch {
		case p.isAt(`"'`):
			parts = append(parts, p.quoted()...)
		case strings.HasPrefix(p.rest, "`\n"):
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
	if plain := p.takeAll(nameChars + `-=./\:`); plain != "" {
		return plain
	}
	switch {
	case !expands:
	case p.accept("$("):
		return p.embedded(inHereString)
	case p.accept("$"):
		if name := p.variableName(); name != "" {
			return variable(name)
		}
		return "$"
	case p.accept("`"):
		if p.isAt("eu") {
			p.fail("an escape that differs between PowerShell's versions")
		}
		if i := strings.IndexByte("0abfnrtv", p.peek()); i >= 0 {
			p.take(1)
			return string("\x00\a\b\f\n\r\t\v"[i])
		}
	}
	return p.takeCharacter()
}

// embedded reads the rest of a $(...) within a string. PowerShell finds its end by counting brackets, even those in
// quotes, and undoes the string's escaped quotes before it parses what is inside.
func (p *parser) embedded(inHereString bool) node {
	length := 0
	for open := 1; open > 0; length++ {
		if length == len(p.rest) {
			p.unexpected()
			return nil
		}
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
	body := inner.statements(')')
	if inner.rest != "" {
		inner.unexpected()
	}
	if inner.fault != nil {
		p.fault, p.rest = inner.fault, ""
	}
	return subexpression{body: body}
}

// bracketed reads a type or an attribute, and returns what is between its brackets in lower case.
func (p *parser) bracketed() string {
	start := p.rest
	for open := 0; p.rest != ""; {
		switch {
		case p.isAt(`"'`):
			p.quoted()
		case p.accept("["):
			open++
		case p.accept("]"):
			open--
		default:
			p.takeCharacter()
		}
		if open == 0 {
			return strings.TrimPrefix(strings.ToLower(start[1:len(start)-len(p.rest)-1]), "system.")
		}
	}
	p.unexpected()
	return ""
}
