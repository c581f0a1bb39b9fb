package powershell

import (
	"slices"
	"strconv"
	"strings"
)

// The levels of the binary operators, from the one that binds least.
const (
	logical = iota
	comparing
	adding
	// tightest has all the operators that bind more than +. We evaluate none of them, so their order does not matter.
	tightest
	noOperator
)

// expression stops at a comma unless takesCommas is set, as it must between a method's arguments.
func (p *parser) expression(takesCommas bool) node { return p.binary(logical, takesCommas) }

func (p *parser) binary(level int, takesCommas bool) node {
	if level == noOperator {
		return p.commas(takesCommas)
	}
	left := p.binary(level+1, takesCommas)
	for {
		operator, itsLevel := p.operator()
		if itsLevel != level {
			return left
		}
		// A chain nests to the left, and evaluating it recurses as deeply.
		defer p.nest()()
		p.take(len(operator))
		left = binary{operator, left, p.binary(level+1, takesCommas)}
	}
}

// operator returns the binary operator that comes next, without taking it.
func (p *parser) operator() (string, int) {
	p.skipSpace()
	ahead := *p
	sign := ahead.take(1)
	switch {
	case sign == "-" && ahead.isAt(letters):
		name := sign + strings.ToLower(ahead.takeAll(letters))
		if slices.Contains([]string{"-and", "-or", "-xor"}, name) {
			return name, logical
		}
		if name == "-f" {
			return name, tightest
		}
		return name, comparing
	case ahead.isAt("=>"):
	case sign == "+" || sign == "-":
		return sign, adding
	case sign == "*" || sign == "/" || sign == "%":
		return sign, tightest
	case sign == "." && ahead.peek() == '.':
		return "..", tightest
	}
	return "", noOperator
}

func (p *parser) commas(takesCommas bool) node {
	items := []node{p.unary()}
	for p.skipSpace(); takesCommas && p.accept(","); p.skipSpace() {
		items = append(items, p.unary())
	}
	if len(items) == 1 {
		return items[0]
	}
	return list{items: items}
}

func (p *parser) unary() node {
	defer p.nest()()
	p.skipLines()
	switch {
	case p.accept("!"):
		return unary{"-not", p.unary()}
	case p.accept(","):
		return list{items: []node{p.unary()}}
	case strings.HasPrefix(p.rest, "++") || strings.HasPrefix(p.rest, "--"):
		return assignment{operator: p.take(2)[:1], target: p.unary(), value: 1}
	case p.isAt("+-"):
		return unary{strings.ToLower(p.take(1) + p.takeAll(letters)), p.unary()}
	case p.peek() == '[':
		name := p.bracketed()
		p.skipSpace()
		if p.isAt(`$(@['"` + digits) {
			return cast{name, p.unary()}
		}
		return p.suffixes(typeName(name))
	}
	operand := p.postfix()
	if strings.HasPrefix(p.rest, "++") || strings.HasPrefix(p.rest, "--") {
		return assignment{operator: p.take(2)[:1], target: operand, value: 1}
	}
	return operand
}

func (p *parser) postfix() node {
	defer p.nest()()
	return p.suffixes(p.primary())
}

// suffixes reads the members and indexes that follow a value.
func (p *parser) suffixes(target node) node {
	defer p.nest()()
	switch {
	case p.accept("["):
		at := p.expression(true)
		p.expect("]")
		return p.suffixes(index{target, at})
	case strings.HasPrefix(p.rest, ".."):
	case p.accept(".") || p.accept("::"):
		// A chain of calls may go on in the next line.
		if before, _ := target.(member); before.isCall && p.peek() == '\n' {
			p.skipLines()
		}
		m := member{target: target, name: strings.ToLower(p.takeAll(nameChars))}
		if m.name == "" {
			p.unexpected()
		}
		if m.isCall = p.accept("("); m.isCall {
			for p.skipLines(); p.rest != "" && p.peek() != ')'; p.skipLines() {
				m.arguments = append(m.arguments, p.expression(false))
				p.accept(",")
			}
			p.expect(")")
		}
		return p.suffixes(m)
	}
	return target
}

func (p *parser) primary() node {
	switch {
	case p.accept("$("):
		return subexpression{body: p.statements(')')}
	case p.accept("@("):
		return subexpression{body: p.statements(')'), asArray: true}
	case p.accept("@{"):
		return p.hashTable()
	case p.accept("{"):
		return p.block('}')
	case p.peek() == '(':
		return p.condition()
	case p.isAt(`"'`):
		return p.quoted()
	case p.accept("@") && p.isAt(`"'`):
		return p.hereString()
	case p.accept("$"):
		if name := p.variableName(); name != "" {
			return variable(name)
		}
	case p.isAt(digits):
		written := p.takeAll(digits + letters)
		if !strings.HasPrefix(p.rest, "..") && p.accept(".") {
			written += "." + p.takeAll(digits)
		}
		if number, isWhole := wholeNumber(written); isWhole {
			return number
		}
		return unsupported{what: "the number " + written}
	}
	p.unexpected()
	return nil
}

// wholeNumber accepts only the spelling that PowerShell would print.
func wholeNumber(text string) (int, bool) {
	number, err := strconv.ParseInt(text, 10, 32)
	return int(number), err == nil && strconv.Itoa(int(number)) == text
}

func (p *parser) hashTable() node {
	table := unsupported{what: "a hash table"}
	for p.skipLines(); p.rest != "" && p.peek() != '}'; p.skipLines() {
		if p.takeAll(nameChars) == "" {
			table.parts = append(table.parts, p.unary())
		}
		p.expect("=")
		p.skipLines()
		table.parts = append(table.parts, p.statement())
		p.accept(";")
	}
	p.expect("}")
	return table
}
