package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// call is a command whose arguments have been evaluated.
type call struct {
	// name is in lower case, and is never an alias.
	name      string
	arguments []passed
	// input is nil unless the command is fed by a pipe.
	input array
}

type passed struct {
	argument
	is value
}

// definition is a function, with the file and the module that it came from.
type definition struct {
	block
	source source
	module *scope
}

// pipeInto runs a command on what the one before it gave.
func (r *reader) pipeInto(n node, input array) {
	switch n := n.(type) {
	case command:
		r.command(n, input)
	case redirection:
		r.redirect(n, input)
	default:
		r.execute(n)
	}
}

func (r *reader) redirect(n redirection, input array) {
	takesOutput := strings.ContainsAny(n.operator[:1], ">1*")
	if !takesOutput && !r.isCore && r.preference("erroractionpreference") == "stop" {
		r.cannotEvaluate("a redirection that makes each line on a program's stderr end the script")
	}
	if file := r.evaluate(n.file); file != nil {
		r.write(r.text(file), script.Computed, strings.HasSuffix(n.operator, ">>"))
	}
	if takesOutput && n.file != nil {
		r.capture(func() { r.pipeInto(n.source, input) })
	} else {
		r.pipeInto(n.source, input)
	}
}

func (r *reader) command(n command, input array) {
	at := r.at
	target := r.evaluate(n.name)
	c := call{input: input}
	for _, a := range n.arguments {
		if !a.splat {
			c.arguments = append(c.arguments, passed{a, r.evaluate(a.value)})
			continue
		}
		for _, item := range itemsOf(r.evaluate(a.value)) {
			c.arguments = append(c.arguments, passed{argument{splat: true}, item})
		}
	}
	if r.flow != running {
		return
	}
	r.at = at
	r.commands++
	if body, isBlock := target.(block); isBlock {
		r.invoke(definition{body, r.source, nil}, c, n.operator == ".", false)
		return
	}
	written := r.text(target)
	c.name = r.withoutAlias(strings.ToLower(written))
	for in := r.scope; in != nil; in = in.parent {
		if f, isDefined := in.functions[c.name]; isDefined {
			r.invoke(f, c, n.operator == ".", false)
			return
		}
	}
	r.machine.Program = programName(r.files.Base(written))
	switch {
	case r.cmdlet(c):
	case strings.HasSuffix(c.name, ".ps1"):
		r.runScript(r.findProgram(written), c, n.operator == ".")
	default:
		if c.name != strings.ToLower(written) {
			written = c.name
		}
		argv, line := r.nativeArguments(c.arguments)
		r.runProgram(written, argv, line)
	}
}

// programName returns a name that a report may show. Anything but a plain name may be a secret.
func programName(name string) string {
	if len(name) > 64 || strings.Trim(name, nameChars+".-") != "" || script.IsComputed(name) {
		return ""
	}
	return name
}

// invoke runs a function, a script block or a script. One that is dotted shares its caller's scope.
func (r *reader) invoke(f definition, c call, isDotted, isScript bool) {
	defer r.enclose()()
	outer, at := r.source, r.at
	run := func() {
		r.source = f.source
		r.at.File = f.source.file
		r.bindParameters(f.parameters, c)
		r.deeper(func() { r.run(f.body) })
		r.land(returning)
		if isScript {
			r.land(exiting)
		}
	}
	switch {
	case isDotted:
		run()
	case f.module != nil:
		r.within(newScope(f.module, false), run)
	default:
		r.within(newScope(r.scope, isScript), run)
	}
	r.source, r.at = outer, at
}

func (r *reader) bindParameters(parameters []parameter, c call) {
	var names, switches []string
	for _, p := range parameters {
		if slices.Contains(p.types, "switch") {
			switches = append(switches, p.name)
		} else {
			names = append(names, p.name)
		}
	}
	given, rest := r.match(c, signature{positional: names, switches: switches})
	r.state[slot{r.scope, "args"}] = r.flat(rest)
	for _, p := range parameters {
		v, isGiven := given[p.name]
		if !isGiven {
			v = r.evaluate(p.fallback)
		}
		for _, name := range p.types {
			if name = strings.ReplaceAll(name, " ", ""); !strings.Contains(name, "(") {
				r.declare(variable(p.name), name)
			} else if name != "parameter(mandatory=$false)" && (!isGiven || name != "parameter(mandatory=$true)") {
				r.cannotEvaluate("a parameter's attribute")
			}
		}
		r.set(variable(p.name), v)
	}
}

// signature lists a command's parameters, in lower case.
type signature struct{ positional, named, switches []string }

// match binds arguments to parameters, whose names may be shortened. It also returns the arguments that are left.
func (r *reader) match(c call, s signature) (given map[string]value, rest array) {
	given = map[string]value{}
	all := slices.Concat(s.positional, s.named, s.switches)
	var unnamed array
	for i := 0; i < len(c.arguments); i++ {
		a := c.arguments[i]
		written := strings.ToLower(strings.Trim(a.name, "-:"))
		names := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name, written) })
		if slices.Contains(names, written) {
			names = []string{written}
		}
		switch {
		case a.name == "":
			// A splatted value that we do not know may hold any parameters.
			if unnamed = append(unnamed, a.is); a.splat && r.isShapeless(a.is) {
				rest = append(rest, a.is)
			}
		case len(names) != 1:
			rest = append(rest, r.cannotEvaluate("a parameter that we do not know"))
		case strings.HasSuffix(a.name, ":"):
			given[names[0]] = a.is
		case slices.Contains(s.switches, names[0]):
			given[names[0]] = true
		case i+1 < len(c.arguments) && c.arguments[i+1].name == "":
			i++
			given[names[0]] = c.arguments[i].is
		default:
			r.fail("a parameter lacks its value")
		}
	}
	for _, name := range s.positional {
		if _, isGiven := given[name]; !isGiven && len(unnamed) > 0 {
			given[name], unnamed = unnamed[0], unnamed[1:]
		}
	}
	return given, append(append(array{}, rest...), unnamed...)
}

// runScript runs a .ps1 file.
func (r *reader) runScript(path string, c call, isDotted bool) {
	if body, isRead := r.loadScript(path); isRead {
		r.invoke(definition{body, source{path, -1}, nil}, c, isDotted, true)
	}
}

func (r *reader) loadScript(path string) (block, bool) {
	text, isRead := r.readScript(path)
	if !isRead {
		return block{}, false
	}
	return r.parse(text, source{path, -1})
}

func (r *reader) parse(text string, from source) (block, bool) {
	r.spend(len(text) / 16)
	parsed, fault := parse(text)
	if fault != nil {
		at := r.at
		r.at.File, r.at.Line = from.file, from.lineOf(fault.line)
		r.cannotRead(fault.what)
		r.at = at
	}
	return parsed, fault == nil
}

// runText runs code that is a string, in the present scope.
func (r *reader) runText(text string) {
	if r.widest(text) > oneWord {
		r.cannotRead("code that is put together from values that we do not know")
		return
	}
	inline := source{r.at.File, r.at.Line}
	if body, isRead := r.parse(strings.ReplaceAll(text, "\r\n", "\n"), inline); isRead {
		// The code sees its caller's $args, which a call would replace.
		defer r.enclose()()
		outer := r.source
		r.source = inline
		r.deeper(func() { r.run(body.body) })
		r.land(returning)
		r.source = outer
	}
}

// importModule makes all of a module's functions known. They keep its variables.
func (r *reader) importModule(path string) {
	body, isRead := r.loadScript(path)
	if !isRead {
		return
	}
	global, _ := r.locate("global:_")
	outer := r.session
	r.scope = newScope(global.scope, true)
	r.module = r.scope
	r.capture(func() { r.invoke(definition{body, source{path, -1}, nil}, call{}, true, true) })
	for name, f := range r.module.functions {
		global.scope.functions[name] = f
	}
	r.scope, r.module = outer.scope, outer.module
}
