package powershell

import (
	"slices"
	"strings"
)

// block reads statements, and the param clause that may precede them.
func (p *parser) block(closer byte) block {
	ahead := *p
	for ahead.skipLines(); ahead.peek() == '['; ahead.skipLines() {
		ahead.bracketed()
	}
	var b block
	if ahead.acceptKeyword("param") {
		*p = ahead
		b.parameters = p.parameters()
	}
	b.body = p.statements(closer)
	return b
}

func (p *parser) parameters() []parameter {
	var parameters []parameter
	p.expect("(")
	for p.skipLines(); p.rest != "" && p.peek() != ')'; p.skipLines() {
		var next parameter
		for ; p.peek() == '['; p.skipLines() {
			next.types = append(next.types, p.bracketed())
		}
		p.expect("$")
		next.name = p.variableName()
		p.skipLines()
		if p.accept("=") {
			next.fallback = p.expression(false)
		}
		parameters = append(parameters, next)
		p.skipLines()
		p.accept(",")
	}
	p.expect(")")
	return parameters
}

func (p *parser) statements(closer byte) []statement {
	var body []statement
	for p.skipLines(); p.rest != "" && p.peek() != closer; p.skipLines() {
		if !p.accept(";") {
			body = append(body, p.numbered(p.statement))
		}
	}
	if closer != endOfInput {
		p.expect(string(closer))
	}
	return body
}

func (p *parser) numbered(read func() node) statement {
	line := p.line
	return statement{line, read()}
}

func (p *parser) braces() []statement {
	p.expect("{")
	return p.statements('}')
}

func (p *parser) condition() node {
	p.expect("(")
	p.skipLines()
	condition := p.pipeline()
	p.expect(")")
	return parentheses{condition}
}

var (
	jumps = []string{
		breaking: "break", continuing: "continue", returning: "return", exiting: "exit", throwing: "throw",
	}
	otherKeywords = []string{
		"begin", "catch", "class", "data", "else", "elseif", "end", "enum", "filter", "finally", "param", "process",
		"trap", "using", "workflow",
	}
)

func (p *parser) statement() node {
	defer p.nest()()
	keyword := p.keyword()
	switch {
	case keyword == "":
	case p.acceptKeyword("if"):
		return p.choice()
	case p.acceptKeyword("while"), p.acceptKeyword("for"):
		p.expect("(")
		return loop{append(p.statements(')'), p.braces()...)}
	case p.acceptKeyword("do"):
		return p.doLoop()
	case p.acceptKeyword("foreach"):
		return p.forEach()
	case p.acceptKeyword("function"):
		return p.function()
	case p.acceptKeyword("try"):
		return p.attempt()
	case p.acceptKeyword("switch"):
		return p.switchStatement()
	case slices.Contains(otherKeywords, keyword):
		p.fail("the keyword " + keyword)
	case slices.Contains(jumps, keyword):
		p.take(len(keyword))
		leave := jump{flow: flow(slices.Index(jumps, keyword))}
		if !p.atCommandEnd() {
			leave.value = p.pipeline()
		}
		return leave
	}
	return p.pipeline()
}

func (p *parser) choice() node {
	defer p.nest()()
	c := choice{condition: p.condition(), then: p.braces()}
	if p.acceptKeyword("elseif") {
		c.otherwise = []statement{p.numbered(p.choice)}
	} else if p.acceptKeyword("else") {
		c.otherwise = p.braces()
	}
	return c
}

func (p *parser) doLoop() node {
	body := p.braces()
	if !p.acceptKeyword("while") && !p.acceptKeyword("until") {
		p.unexpected()
	}
	return loop{append(body, p.numbered(p.condition))}
}

func (p *parser) forEach() node {
	p.expect("(")
	p.expect("$")
	each := forEach{name: p.variableName()}
	if !p.acceptKeyword("in") {
		p.unexpected()
	}
	p.skipLines()
	each.items = p.pipeline()
	p.expect(")")
	each.body = p.braces()
	return each
}

func (p *parser) function() node {
	p.skipSpace()
	f := function{name: strings.ToLower(p.takeAll(nameChars + "-."))}
	p.skipLines()
	var parameters []parameter
	if p.peek() == '(' {
		parameters = p.parameters()
	}
	p.expect("{")
	f.block = p.block('}')
	f.parameters = append(f.parameters, parameters...)
	return f
}

func (p *parser) attempt() node {
	a := attempt{body: p.braces()}
	for p.acceptKeyword("catch") {
		var types []string
		for p.skipLines(); p.peek() == '['; p.skipLines() {
			types = append(types, p.bracketed())
			p.accept(",")
		}
		handler := p.braces()
		if types != nil {
			handler = []statement{{p.line, choice{condition: unsupported{what: "an error's type"}, then: handler}}}
		}
		a.catch = append(a.catch, handler...)
		a.catches = true
	}
	if p.acceptKeyword("finally") {
		a.finally = p.braces()
	}
	return a
}

// switchStatement keeps only what a switch may run.
func (p *parser) switchStatement() node {
	for p.skipSpace(); p.accept("-"); p.skipSpace() {
		p.takeAll(letters)
	}
	s := unsupported{what: "a switch statement", parts: []node{p.condition()}}
	p.expect("{")
	for p.skipLines(); p.rest != "" && p.peek() != '}'; p.skipLines() {
		s.parts = append(s.parts, p.argumentValue(), block{body: p.braces()})
		p.accept(";")
	}
	p.expect("}")
	return s
}
