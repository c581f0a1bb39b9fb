package powershell

import (
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

const wholeNumber = `0|-?[1-9]\d{0,8}`

var (
	// levels has the binary operators, from those that bind least. One that we do not evaluate makes the whole
	// expression unknown, so its level does not matter.
	levels = []lazy.Pattern{
		token(`(?i:-and|-or|-xor)`, `[^A-Za-z]`),
		token(`-[A-Za-z]+`, `[^A-Za-z]`),
		token(`\+`, `[^+=]`),
		token(`\.\.|[-*/%]`, `[^-=>A-Za-z]`),
	}
	unaryOperator = token(`!|-[A-Za-z]+|[-+]`, `[^-+]`)
	number        = token(wholeNumber, `$|\.\.|[^\w.]`)
	otherNumber   = token(`\d\w*(?:\.\d+)?`, "")
	identifier    = token(`\w+`, "")
	hereQuote     = token(`@["'][ \t]*\n`, "")
)

// expression stops at a comma unless takesCommas is set, as it must between a method's arguments.
func (p *parser) expression(takesCommas bool) node { return p.binary(0, takesCommas) }

func (p *parser) binary(level int, takesCommas bool) node {
	if level == len(levels) {
		return p.commas(takesCommas)
	}
	left := p.binary(level+1, takesCommas)
	for p.sees(levels[level]) && (level == 0 || !p.sees(levels[0])) {
		// A chain nests to the left, and evaluating it recurses as deeply.
		defer p.nest()()
		left = binary{strings.ToLower(p.scan(levels[level])), left, p.binary(level+1, takesCommas)}
	}
	return left
}

func (p *parser) commas(takesCommas bool) node {
	items := []node{p.unary()}
	for p.scan(blanks); takesCommas && p.accept(","); p.scan(blanks) {
		items = append(items, p.unary())
	}
	if len(items) == 1 {
		return items[0]
	}
	return list{items: items}
}

func (p *parser) unary() node {
	defer p.nest()()
	p.scan(blankLines)
	switch {
	case p.accept(","):
		return list{items: []node{p.unary()}}
	case p.sees(brackets):
		name := p.typeName()
		if p.scan(blanks); p.isAt(`$(@['"0123456789`) {
			return cast{name, p.unary()}
		}
		return p.suffixes(typeName(name))
	case p.sees(number) || !p.sees(unaryOperator):
		return p.suffixes(p.primary())
	}
	switch strings.ToLower(p.scan(unaryOperator)) {
	case "!", "-not":
		return binary{"!", p.unary(), nil}
	case "-join":
		return binary{"-join", p.unary(), ""}
	}
	return unsupported{"an operator that we do not evaluate", []node{p.unary()}}
}

// suffixes reads the members and indexes that follow a value.
func (p *parser) suffixes(target node) node {
	defer p.nest()()
	if p.accept("[") {
		at := p.expression(true)
		p.expect("]")
		return p.suffixes(binary{"[", target, at})
	}
	if strings.HasPrefix(p.rest, "..") || !p.accept(".") && !p.accept("::") {
		return target
	}
	// A chain of calls may go on in the next line.
	if before, _ := target.(member); before.isCall && p.isAt("\n") {
		p.scan(blankLines)
	}
	m := member{target: target, name: strings.ToLower(p.scan(identifier)), isCall: p.accept("(")}
	if m.name == "" {
		p.unexpected()
	}
	for m.isCall && p.goesOn(")") {
		m.arguments = append(m.arguments, p.expression(false))
		p.accept(",")
	}
	return p.suffixes(m)
}

func (p *parser) primary() node {
	defer p.nest()()
	switch {
	case p.accept("$("):
		return subexpression{body: p.statements(")")}
	case p.accept("@("):
		return subexpression{body: p.statements(")"), asArray: true}
	case p.accept("@{"):
		return p.hashTable()
	case p.accept("{"):
		return p.block("}")
	case p.accept("("):
		return p.inParentheses()
	case p.isAt(`"'`):
		return p.quoted()
	case p.sees(hereQuote):
		return p.hereString(p.scan(hereQuote)[1:2])
	case p.sees(number):
		value, _ := strconv.Atoi(p.scan(number))
		return value
	case p.sees(otherNumber):
		return unsupported{what: "the number " + p.scan(otherNumber)}
	case p.accept("$") && p.sees(variableName):
		return p.reference(p.variable())
	}
	p.unexpected()
	return nil
}

func (p *parser) hashTable() node {
	table := unsupported{what: "a hash table"}
	for p.goesOn("}") {
		if p.scan(identifier) == "" {
			table.parts = append(table.parts, p.unary())
		}
		p.expect("=")
		p.scan(blankLines)
		table.parts = append(table.parts, p.statement())
		p.accept(";")
	}
	return table
}
