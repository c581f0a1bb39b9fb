package powershell

import (
	"slices"
	"strings"
)

var (
	startOfExpression = token(``, `[$(@\['"{!,+-]|\d+($|[^A-Za-z\d])`)
	assigner          = token(`[-+*/]?=`, "")
	stepper           = token(`\+\+|--`, `[ \t]*($|[\n;)}#])`)
	redirector        = token(`[1-6*]?>>?(?:&1)?`, "")
	caller            = token(`&|\. `, "")
	splat             = token(`@[\w:]+`, wordEnd)
	parameterName     = token(`-[A-Za-z_?][\w=/\\?-]*`, `:|$|[ \t\n&();{}|]`)
	oneDash           = token(``, `-[A-Za-z_?]`)
	// valueArgument begins an argument that is read as an expression. Any other is a bare word.
	valueArgument = token(``, `[(@{"']|\$\(|\$(\{[^}]*\}|[$^]|[\w?:]+)([.\[]|`+wordEnd+`)|(`+wholeNumber+`)(`+wordEnd+`)`)
)

func (p *parser) atCommandEnd() bool {
	p.scan(blanks)
	return p.rest == "" || p.isAt("\n;|)}")
}

// pipeline reads a pipeline or an assignment.
func (p *parser) pipeline() node {
	var line pipeline
	if p.sees(startOfExpression) {
		line.first = p.expression(true)
		if operator := p.scan(stepper); operator != "" {
			return assignment{line.first, 1, operator[:1]}
		}
		if operator := p.scan(assigner); operator != "" {
			p.scan(blankLines)
			return assignment{line.first, p.statement(), strings.TrimSuffix(operator, "=")}
		}
		for p.scan(blanks); p.sees(redirector); p.scan(blanks) {
			p.redirection(&line)
		}
	} else {
		line.first = p.command(&line)
	}
	for p.atCommandEnd() && !slices.ContainsFunc(line.redirections, redirection.takesOutput) && p.accept("|") {
		p.scan(blankLines)
		line.rest = append(line.rest, p.command(&line))
	}
	if !p.atCommandEnd() {
		p.unexpected()
	}
	if line.rest == nil && line.redirections == nil {
		return line.first
	}
	return line
}

func (p *parser) command(line *pipeline) command {
	c := command{operator: strings.TrimSpace(p.scan(caller))}
	if p.scan(blanks); c.operator != "" {
		c.name = p.argumentValue()
	} else {
		c.name = p.bareWord()
	}
	for !p.atCommandEnd() {
		if p.sees(redirector) {
			p.redirection(line)
		} else {
			c.arguments = append(c.arguments, p.argument())
		}
	}
	return c
}

func (p *parser) redirection(line *pipeline) {
	next := redirection{operator: p.scan(redirector)}
	if !strings.HasSuffix(next.operator, "&1") {
		p.scan(blanks)
		next.file = p.argumentValue()
	}
	line.redirections = append(line.redirections, next)
}

func (r redirection) takesOutput() bool {
	return r.file != nil && strings.ContainsAny(r.operator[:1], ">1*")
}

func (p *parser) argument() argument {
	switch name := p.scan(parameterName); {
	case name != "" && p.accept(":"):
		return argument{name: name + ":", value: p.argumentValue()}
	case name != "":
		return argument{name: name}
	case p.sees(splat):
		return argument{value: variable(strings.ToLower(p.scan(splat)[1:])), splat: true}
	case p.sees(oneDash):
		// PowerShell cuts -v=2.5 in two, and does not expand -v=$level.
		return argument{value: unsupported{"an argument with one dash", []node{p.bareWord()}}}
	}
	var values list
	for {
		values.items = append(values.items, p.argumentValue())
		if !p.sees(endOfWord) || p.isAt("({") {
			return argument{value: unsupported{"arguments that touch each other", values.items}}
		}
		space := p.scan(blanks)
		if !p.accept(",") {
			break
		}
		values.spaced = space+p.scan(blankLines) != "" || values.spaced
	}
	if len(values.items) == 1 {
		return argument{value: values.items[0]}
	}
	return argument{value: values}
}

func (p *parser) argumentValue() node {
	if p.sees(valueArgument) {
		return p.suffixes(p.primary())
	}
	return p.bareWord()
}
