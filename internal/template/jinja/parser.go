package jinja

import (
	"slices"
	"strings"
	"unicode"
)

// parser recognises the tokens of one tag. Once it has failed, no tokens are left, so every loop ends.
type parser struct {
	tokens    []string
	hasFailed bool
	// defersFilters means that the tag is under a condition, where Jinja looks a filter up only if it is used.
	defersFilters bool
	depth         int
}

var (
	operators = strings.Fields("+ - * / // % ** ~ == != < <= > >= in")
	// filters are Jinja's own. cloud-init adds none, so Ansible's and Helm's are errors.
	filters = strings.Fields(`abs attr batch capitalize center count d default dictsort e escape filesizeformat first
		float forceescape format groupby indent int items join last length list lower map max min pprint random reject
		rejectattr replace reverse round safe select selectattr slice sort string striptags sum title tojson trim
		truncate unique upper urlencode urlize wordcount wordwrap xmlattr`)
	tests = strings.Fields(`boolean callable defined divisibleby eq equalto escaped even false filter float ge greaterthan
		gt in integer iterable le lessthan lower lt mapping ne none number odd sameas sequence string test true undefined
		upper`)
)

func (p *parser) fail() { p.tokens, p.hasFailed = nil, true }

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

// skip takes the next token if it is one of those given.
func (p *parser) skip(tokens ...string) bool {
	isNext := slices.Contains(tokens, p.peek(0))
	if isNext {
		p.tokens = p.tokens[1:]
	}
	return isNext
}

func (p *parser) expect(token string) {
	if !p.skip(token) {
		p.fail()
	}
}

func isName(token string) bool {
	return strings.IndexFunc(token, func(r rune) bool { return r == '_' || unicode.IsLetter(r) }) == 0
}

func isString(token string) bool { return strings.IndexAny(token, `"'`) == 0 }

func isAtom(token string) bool {
	return isName(token) || isString(token) || strings.IndexFunc(token, unicode.IsDigit) == 0
}

func (p *parser) name() string {
	name := p.peek(0)
	if !isName(name) {
		p.fail()
		return ""
	}
	p.skip(name)
	return name
}

// nameAmong reads the name of a filter or a test.
func (p *parser) nameAmong(known []string) {
	isKnown := slices.Contains(known, p.name())
	for p.skip(".") {
		p.name()
		isKnown = false
	}
	if !isKnown && !p.defersFilters {
		p.fail()
	}
}

// statement reads what follows a statement's name, and reports whether it opens a block.
func (p *parser) statement(name string) (opens bool) {
	switch name {
	case "if", "elif":
		p.defersFilters = true
		p.tuple(p.logical)
		p.skip(":")
		return name == "if"
	case "for":
		p.targets()
		p.expect("in")
		p.tuple(p.logical)
		if p.skip("if") {
			p.expression()
		}
		p.skip("recursive")
		p.skip(":")
		return true
	case "set":
		p.targets()
		if p.skip("=") {
			p.tuple(p.expression)
			return false
		}
		p.suffixes()
		return true
	case "do", "print":
		p.tuple(p.expression)
	case "else":
		p.skip(":")
	case "with", "macro", "call", "filter", "block", "autoescape":
		// These are too rare in user data to be worth checking.
		p.tokens = nil
		return true
	case "endblock", "include", "import", "from", "extends":
		p.tokens = nil
	default:
		if !strings.HasPrefix(name, "end") {
			p.fail()
		}
	}
	return false
}

func (p *parser) targets() {
	for isMore := true; isMore; isMore = p.skip(",", ".") {
		if p.skip("(") {
			p.list(")", func() { p.name() })
		} else {
			p.name()
		}
	}
}

// tuple reads items with commas between them, up to the end of the tag or a word that is no comma.
func (p *parser) tuple(item func()) {
	for item(); p.skip(",") && p.peek(0) != ""; {
		item()
	}
}

// list reads items up to a closing bracket. The last may have a comma after it.
func (p *parser) list(closing string, item func()) {
	for !p.hasFailed && !p.skip(closing) {
		item()
		if p.peek(0) != closing {
			p.expect(",")
		}
	}
}

func (p *parser) expression() {
	const deepest = 100
	if p.depth++; p.depth > deepest {
		p.fail()
		return
	}
	for p.logical(); p.skip("if"); {
		if p.logical(); p.skip("else") {
			p.expression()
		}
	}
	p.depth--
}

func (p *parser) logical() {
	for isMore := true; isMore; isMore = p.skip("and", "or") {
		for p.peek(0) == "not" {
			p.skip("not")
		}
		for p.operand(); p.skip(operators...) || p.peek(1) == "in" && p.skip("not") && p.skip("in"); {
			p.operand()
		}
	}
}

func (p *parser) operand() {
	for p.peek(0) == "-" || p.peek(0) == "+" {
		p.skip("-", "+")
	}
	p.primary()
	p.suffixes()
}

// primary reads a name, a literal or brackets, and any attributes, subscripts and calls after that.
func (p *parser) primary() {
	switch first := p.peek(0); {
	case isString(first):
		for isString(p.peek(0)) {
			p.skip(p.peek(0))
		}
	case isAtom(first):
		p.skip(first)
	case p.skip("("):
		p.list(")", p.expression)
	case p.skip("["):
		p.list("]", p.expression)
	default:
		p.expect("{")
		p.list("}", func() {
			p.expression()
			p.expect(":")
			p.expression()
		})
	}
	for {
		switch attribute := p.peek(1); {
		case isAtom(attribute) && !isString(attribute) && p.skip("."):
			p.skip(attribute)
		case p.skip("["):
			p.list("]", p.subscript)
		case p.skip("("):
			p.arguments()
		default:
			return
		}
	}
}

func (p *parser) subscript() {
	if p.peek(0) != ":" {
		p.expression()
	}
	for colons := 0; colons < 2 && p.skip(":"); colons++ {
		if !slices.Contains([]string{":", ",", "]"}, p.peek(0)) {
			p.expression()
		}
	}
	if p.peek(0) == "," && p.peek(1) == "]" {
		p.fail()
	}
}

func (p *parser) arguments() {
	hasKeyword := false
	p.list(")", func() {
		switch {
		case p.skip("*", "**"):
		case p.peek(1) == "=":
			hasKeyword = p.name() != "" && p.skip("=")
		case hasKeyword:
			p.fail()
		}
		p.expression()
	})
}

// suffixes reads filters, as in "| upper", and tests, as in "is defined".
func (p *parser) suffixes() {
	for {
		switch {
		case p.skip("|"):
			p.nameAmong(filters)
		case p.skip("is"):
			p.skip("not")
			p.nameAmong(tests)
			next := p.peek(0)
			if (isAtom(next) || next == "[" || next == "{") && !slices.Contains([]string{"else", "or", "and"}, next) {
				p.primary()
			}
		case p.skip("("):
			p.arguments()
		default:
			return
		}
	}
}
