package powershell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// call is a command whose arguments have been evaluated.
type call struct {
	// name is in lower case, and is never an alias.
	name      string
	arguments []passed
	// input is nil unless the command is fed by a pipe.
	input array
	// given has the arguments by the names of their parameters, once they have been bound.
	given map[string]value
}

type passed struct {
	argument
	is value
}

func (c call) values() array {
	var values array
	for _, a := range c.arguments {
		values = append(values, a.is)
	}
	return values
}

// callOf is for arguments that are plain texts, as on a command line.
func callOf(name string, words []string) call {
	c := call{name: name}
	for _, word := range words {
		next := passed{is: word}
		if plainParameter().MatchString(word) {
			next = passed{argument: argument{name: word}}
		}
		c.arguments = append(c.arguments, next)
	}
	return c
}

var (
	plainParameter = lazy.Regexp(`^-[A-Za-z]+$`)
	plainName      = lazy.Regexp(`^[\w.-]{1,64}$`)
)

func (r *reader) command(n command, input array) {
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
	if written, isText := target.(string); isText {
		c.name = r.withoutAlias(strings.ToLower(written))
		if f, isDefined := r.lookUp(slot{r.scope, functionSlot + c.name}, true); isDefined {
			target, c.name = f, ""
		}
	}
	body, isBlock := target.(*block)
	switch {
	case r.flow != running:
	case isBlock:
		r.invoke(body, c, n.operator == ".", false)
	default:
		r.runNamed(r.text(target), c, n.operator == ".")
	}
}

// runNamed runs a cmdlet, a script or a program.
func (r *reader) runNamed(written string, c call, isDotted bool) {
	r.machine.Program = r.programName(written)
	c = r.withPipedService(c)
	switch {
	case r.cmdlet(c):
	case strings.HasSuffix(c.name, ".ps1"):
		r.runScript(r.findProgram(written), c, isDotted)
	default:
		if c.name != "" && c.name != strings.ToLower(written) {
			written = c.name
		}
		argv, line := r.nativeArguments(c.arguments)
		r.runProgram(written, argv, line)
	}
}

// programName returns a name that a report may show. Anything but a plain name may be a secret.
func (r *reader) programName(path string) string {
	if name := r.files.Base(path); !script.IsComputed(name) {
		return plainName().FindString(name)
	}
	return ""
}

// invoke runs a function, a script block or a script. One that is dotted shares its caller's scope.
func (r *reader) invoke(f *block, c call, isDotted, isScript bool) {
	defer r.comeBackTo(r.at)
	outer := r.scope
	if !isDotted {
		r.scope = &scope{cmp.Or(f.module, outer), isScript}
	}
	ends := []flow{returning}
	if isScript {
		ends = append(ends, exiting)
	}
	r.until(func() {
		r.bindParameters(f.parameters, c)
		r.run(f.body)
	}, ends...)
	if !isDotted {
		r.spend(len(r.state) / 8)
		maps.DeleteFunc(r.state, func(at slot, _ value) bool { return at.scope == r.scope })
	}
	r.scope = outer
}

// comeBackTo restores the place of a statement after others have run within it. A jump keeps its own.
func (r *reader) comeBackTo(at pos.Origin) {
	if r.flow == running {
		r.at = at
	}
}

func (r *reader) bindParameters(parameters []parameter, c call) {
	var s signature
	for _, p := range parameters {
		if slices.Contains(p.types, "switch") {
			s.switches += " " + p.name
		} else {
			s.positional += " " + p.name
		}
	}
	given, rest := r.match(c, s)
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

// signature lists a command's parameters in lower case, with spaces between them.
type signature struct{ positional, named, switches string }

// match binds arguments to parameters, whose names may be shortened. It also returns the arguments that are left.
func (r *reader) match(c call, s signature) (given map[string]value, rest array) {
	given = map[string]value{}
	var unnamed array
	for i := 0; i < len(c.arguments); i++ {
		a := c.arguments[i]
		written := strings.ToLower(strings.Trim(a.name, "-:"))
		names := strings.Fields(s.positional + " " + s.named + " " + s.switches)
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, written) })
		if slices.Contains(names, written) {
			names = []string{written}
		}
		switch {
		case a.name == "":
			// A splatted value that we do not know may hold any parameters.
			if unnamed = append(unnamed, a.is); a.splat && isShapeless(a.is) {
				rest = append(rest, a.is)
			}
		case len(names) != 1:
			rest = append(rest, r.cannotEvaluate("a parameter that we do not know"))
		case strings.HasSuffix(a.name, ":"):
			given[names[0]] = a.is
		case slices.Contains(strings.Fields(s.switches), names[0]):
			given[names[0]] = true
		case i+1 < len(c.arguments) && c.arguments[i+1].name == "":
			i++
			given[names[0]] = c.arguments[i].is
		default:
			r.fail("a parameter lacks its value")
		}
	}
	for name := range strings.FieldsSeq(s.positional) {
		if _, isGiven := given[name]; !isGiven && len(unnamed) > 0 {
			given[name], unnamed = unnamed[0], unnamed[1:]
		}
	}
	return given, append(rest, unnamed...)
}

// runScript runs a .ps1 file.
func (r *reader) runScript(path string, c call, isDotted bool) {
	constants := map[string]string{"psscriptroot": r.files.Dir(path), "pscommandpath": path}
	if text, isRead := r.readScript(path); isRead {
		r.invoke(r.parse(parser{rest: text, at: pos.Origin{File: path, Line: 1}, constants: constants}), c, isDotted, true)
	}
}

// parse returns an empty block for code that we cannot read.
func (r *reader) parse(p parser) *block {
	r.spend(len(p.rest) / 16)
	parsed := p.script()
	if p.fault.Text == "" {
		return parsed
	}
	defer r.comeBackTo(r.at)
	r.at = p.fault.Origin
	r.cannotRead(p.fault.Text)
	return &block{}
}

// runText runs code that is a string, in the present scope.
func (r *reader) runText(text string) {
	if widest(text) > oneWord {
		r.cannotRead("code that is put together from values that we do not know")
		return
	}
	// The code sees its caller's $args, which a call would replace.
	r.runOnItem(r.parse(parser{rest: strings.ReplaceAll(text, "\r\n", "\n"), at: r.at}), r.item)
}

// importModule runs a module in a scope of its own, which lasts.
func (r *reader) importModule(path string) {
	global, _ := r.locate("global:_")
	outer := r.session
	r.scope = &scope{global.scope, true}
	r.module = r.scope
	r.capture(func() { r.runScript(path, call{}, true) })
	r.scope, r.module = outer.scope, outer.module
}
