package powershell

import (
	"slices"
	"strings"
)

// block reads statements, and the param clause that may precede them.
func (p *parser) block(closer string) *block {
	var b block
	ahead := *p
	if ahead.types(); ahead.acceptKeyword("param") {
		*p = ahead
		p.expect("(")
		b.parameters = p.parameters()
	}
	b.body = p.statements(closer)
	return &b
}

func (p *parser) parameters() []parameter {
	var parameters []parameter
	for p.goesOn(")") {
		next := parameter{types: p.types()}
		p.expect("$")
		next.name = p.variable()
		if p.scan(blankLines); p.accept("=") {
			next.fallback = p.expression(false)
		}
		parameters = append(parameters, next)
		p.scan(blankLines)
		p.accept(",")
	}
	return parameters
}

// statements reads up to a closing bracket, or up to the end if that is "".
func (p *parser) statements(closer string) []statement {
	var body []statement
	for p.goesOn(closer) {
		if at := p.at; !p.accept(";") {
			body = append(body, statement{at, p.statement()})
		}
	}
	return body
}

func (p *parser) braces() []statement {
	p.expect("{")
	return p.statements("}")
}

// inParentheses reads a pipeline and the bracket after it.
func (p *parser) inParentheses() node {
	p.scan(blankLines)
	inner := p.pipeline()
	p.expect(")")
	return parentheses{inner}
}

var (
	jumps = map[string]flow{
		"break": breaking, "continue": continuing, "return": returning, "exit": exiting, "throw": throwing,
	}
	otherKeywords = strings.Fields(`begin catch class data else elseif end enum filter finally param process switch trap
		using workflow`)
	functionName = token(`[\w.-]+`, "")
	unknownItems = unsupported{what: "a loop"}
)

func (p *parser) statement() node {
	defer p.nest()()
	before := *p
	switch word := strings.ToLower(p.scan(keyword)); {
	case word == "if":
		return p.choice()
	case word == "while", word == "for":
		p.expect("(")
		return loop{items: unknownItems, body: append(p.statements(")"), p.braces()...)}
	case word == "do":
		body := p.braces()
		p.scan(blankLines)
		p.scan(keyword) // This is while or until.
		p.expect("(")
		return loop{items: unknownItems, body: append(body, p.statements(")")...)}
	case word == "foreach":
		return p.forEach()
	case word == "function":
		return p.function()
	case word == "try":
		return p.attempt()
	case slices.Contains(otherKeywords, word):
		p.fail("the keyword " + word)
		return nil
	case jumps[word] != running && p.atCommandEnd():
		return jump{flow: jumps[word]}
	case jumps[word] != running:
		return jump{jumps[word], p.pipeline()}
	}
	*p = before
	return p.pipeline()
}

func (p *parser) choice() node {
	defer p.nest()()
	p.expect("(")
	c := choice{condition: p.inParentheses(), then: p.braces()}
	if p.acceptKeyword("elseif") {
		at := p.at
		c.otherwise = []statement{{at, p.choice()}}
	} else if p.acceptKeyword("else") {
		c.otherwise = p.braces()
	}
	return c
}

func (p *parser) forEach() node {
	p.expect("(")
	p.expect("$")
	name := p.variable()
	if !p.acceptKeyword("in") {
		p.unexpected()
	}
	return loop{name, p.inParentheses(), p.braces()}
}

func (p *parser) function() node {
	p.scan(blanks)
	name := strings.ToLower(p.scan(functionName))
	var parameters []parameter
	if p.scan(blankLines); p.accept("(") {
		parameters = p.parameters()
	}
	p.expect("{")
	f := function{name, *p.block("}")}
	f.parameters = append(f.parameters, parameters...)
	return f
}

func (p *parser) attempt() node {
	a := attempt{body: p.braces()}
	for p.acceptKeyword("catch") {
		var applies node = variable("true")
		if p.types() != nil {
			applies = unsupported{what: "an error's type"}
		}
		at := p.at
		a.catch = append(a.catch, statement{at, choice{condition: applies, then: p.braces()}})
	}
	if p.acceptKeyword("finally") {
		a.finally = p.braces()
	}
	return a
}
