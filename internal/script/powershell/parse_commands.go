package powershell

import "strings"

func (p *parser) atCommandEnd() bool {
	p.skipSpace()
	return p.rest == "" || p.isAt("\n;|)}")
}

// pipeline reads a pipeline or an assignment.
func (p *parser) pipeline() node {
	var elements pipeline
	if p.startsExpression() {
		first := p.expression(true)
		for _, operator := range []string{"", "+", "-", "*", "/"} {
			if p.accept(operator + "=") {
				p.skipLines()
				return assignment{target: first, operator: operator, value: p.statement()}
			}
		}
		for p.atRedirection() {
			first = p.redirection(first)
		}
		elements = pipeline{first}
	} else {
		elements = pipeline{p.command()}
	}
	for p.atCommandEnd() && p.accept("|") {
		p.skipLines()
		elements = append(elements, p.command())
	}
	if !p.atCommandEnd() {
		p.unexpected()
	}
	if len(elements) == 1 {
		return elements[0]
	}
	return elements
}

func (p *parser) startsExpression() bool {
	ahead := *p
	isNumber := ahead.takeAll(digits) != "" && !ahead.isAt(letters)
	return isNumber || p.isAt(`$(@['"{!,+-`)
}

func (p *parser) command() node {
	var c command
	if p.peek() == '&' || strings.HasPrefix(p.rest, ". ") {
		c.operator = p.take(1)
		p.skipSpace()
		c.name = p.argumentValue()
	} else if name := p.bareWord(); name != nil {
		c.name = name
	} else {
		p.unexpected()
	}
	var redirections []redirection
	for !p.atCommandEnd() {
		if p.atRedirection() {
			redirections = append(redirections, p.redirection(nil))
		} else {
			c.arguments = append(c.arguments, p.argument())
		}
	}
	var result node = c
	for _, redirected := range redirections {
		redirected.source = result
		result = redirected
	}
	return result
}

func (p *parser) atRedirection() bool {
	p.skipSpace()
	return p.peek() == '>' || p.isAt("123456*") && strings.HasPrefix(p.rest[1:], ">")
}

func (p *parser) redirection(source node) redirection {
	r := redirection{source: source, operator: p.takeAll("123456*") + p.takeAll(">")}
	if p.accept("&1") {
		r.operator += "&1"
	} else {
		p.skipSpace()
		r.file = p.argumentValue()
	}
	return r
}

func (p *parser) argument() argument {
	ahead := *p
	sign := ahead.take(1)
	switch {
	case sign == "@" && ahead.isAt(nameChars):
		*p = ahead
		splatted := variable(p.variableName())
		if !p.atWordEnd() {
			p.unexpected()
		}
		return argument{value: splatted, splat: true}
	case sign == "-" && ahead.isAt(letters+"_?"):
		name := sign + ahead.takeAll(nameChars+`-=/\?`)
		if ahead.accept(":") {
			*p = ahead
			return argument{name: name + ":", value: p.argumentValue()}
		}
		if ahead.atWordEnd() && ahead.peek() != ',' {
			*p = ahead
			return argument{name: name}
		}
		// PowerShell cuts -v=2.5 in two, and does not expand -v=$level.
		return argument{value: unsupported{"an argument with one dash", []node{p.bareWord()}}}
	case strings.HasPrefix(p.rest, "--%"):
		p.fail("the token --%")
	}
	values := list{items: []node{p.argumentValue()}}
	for {
		touches := !p.atWordEnd() || p.isAt("({")
		beforeSpace := len(p.rest)
		p.skipSpace()
		if !p.accept(",") {
			var value node = values
			if len(values.items) == 1 {
				value = values.items[0]
			}
			if touches {
				value = unsupported{"arguments that touch each other", []node{value}}
			}
			return argument{value: value}
		}
		p.skipLines()
		values.spaced = values.spaced || beforeSpace-len(p.rest) > 1
		values.items = append(values.items, p.argumentValue())
	}
}

func (p *parser) argumentValue() node {
	ahead := *p
	isVariable := ahead.accept("$") && ahead.variableName() != "" && (ahead.atWordEnd() || ahead.isAt(".["))
	if isVariable || p.isAt(`(@{"'`) || strings.HasPrefix(p.rest, "$(") {
		return p.postfix()
	}
	if p.atWordEnd() || p.isAt("<>#]") {
		p.unexpected()
	}
	start := p.rest
	word := p.bareWord()
	if number, isNumber := wholeNumber(start[:len(start)-len(p.rest)]); isNumber {
		return number
	}
	return word
}
