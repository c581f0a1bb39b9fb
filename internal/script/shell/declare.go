package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// declarations are the builtins whose arguments are assignments.
var declarations = []string{"export", "local", "readonly"}

// declClause is how the parser presents those builtins in bash.
func (sh *Shell) declClause(clause *syntax.DeclClause) Status {
	if !slices.Contains(declarations, clause.Variant.Value) {
		return sh.GiveUp("the %s command", clause.Variant.Value)
	}
	var args []Value
	for _, arg := range clause.Args {
		switch {
		case arg.Array != nil || arg.Index != nil || arg.Append:
			return sh.GiveUp("an array or another extension of bash")
		case arg.Name == nil:
			args = append(args, sh.fields(arg.Value)...)
		case arg.Naked:
			args = append(args, literal(arg.Name.Value, sh.at))
		default:
			args = append(args, join([]Value{literal(arg.Name.Value, sh.at), sh.text(arg.Value)}, "="))
		}
	}
	if sh.flow != running {
		return sh.status
	}
	return sh.declare(clause.Variant.Value, args)
}

func (sh *Shell) declare(command string, args []Value) Status {
	for _, arg := range args {
		name, _, assigns := strings.Cut(arg.text, "=")
		if !syntax.ValidName(name) || arg.unknown && !assigns || command == "local" && sh.shadowed == nil {
			return sh.GiveUp("this use of %s", command)
		}
		if command == "local" && sh.IsCertain() {
			sh.makeLocal(name)
		}
		if assigns {
			sh.assign(name, arg.slice(len(name)+1, len(arg.text)))
		}
		switch command {
		case "export":
			sh.export(name)
		case "readonly":
			v := sh.variables[name]
			v.readOnly = true
			sh.variables[name] = v
		}
	}
	return Success
}

func (sh *Shell) export(name string) {
	v := sh.variables[name]
	if sh.guessing && !v.exported {
		sh.assign(name, v.value)
		v = sh.variables[name]
	}
	v.exported = true
	sh.variables[name] = v
}

func (sh *Shell) makeLocal(name string) {
	if _, isLocal := sh.shadowed[name]; isLocal {
		return
	}
	v := sh.variables[name]
	sh.shadowed[name] = v
	// A new local variable keeps the outer value in dash, and loses it in bash.
	v.value.unknown = v.isSet
	v.mayBeUnset = v.isSet
	sh.variables[name] = v
}

func (sh *Shell) unset(args []Value) Status {
	for _, arg := range args {
		_, isLocal := sh.shadowed[arg.text]
		if !syntax.ValidName(arg.text) || isLocal || sh.variables[arg.text].readOnly || sh.Defines(arg.text) {
			return sh.GiveUp("this use of unset")
		}
		if sh.guessing {
			sh.assign(arg.text, unknown("$"+arg.text, sh.at))
			v := sh.variables[arg.text]
			v.mayBeUnset = true
			sh.variables[arg.text] = v
		} else {
			delete(sh.variables, arg.text)
		}
	}
	return Success
}
