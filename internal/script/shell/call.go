package shell

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call runs a simple command.
func (sh *Shell) call(call *syntax.CallExpr, redirects []*syntax.Redirect) Status {
	sh.substituted = false
	argv := sh.arguments(call.Args)
	opened := sh.redirect(redirects)
	if sh.flow != running {
		return sh.status
	}
	if len(argv) > 0 && argv[0].unknown {
		return sh.GiveUp("a command whose name only the booted machine knows")
	}
	isSpecial := len(argv) == 0 || slices.Contains(specialBuiltins, argv[0].text)
	run := func() Status { return sh.assignAndRun(call.Assigns, argv) }
	switch {
	case opened == Success:
		return run()
	case isSpecial && (opened == Unsure || len(argv) == 0 || sh.config.Dialect == Bash):
		return sh.GiveUp("a redirection that may fail")
	case isSpecial:
		// POSIX has it that this ends the whole shell.
		sh.leave(exited)
	case opened == Unsure:
		return either(Failure, sh.guess(run))
	}
	return Failure
}

// arguments expands a command's words. Those that export and its kin take as assignments are not split.
func (sh *Shell) arguments(words []*syntax.Word) []Value {
	if len(words) == 0 || !slices.Contains(declarations, words[0].Lit()) {
		return sh.fields(words...)
	}
	var argv []Value
	for _, word := range words {
		if name, _, assigns := strings.Cut(sh.source.quote(word), "="); assigns && syntax.ValidName(name) {
			argv = append(argv, sh.text(word))
		} else {
			argv = append(argv, sh.fields(word)...)
		}
	}
	return argv
}

func (sh *Shell) assignAndRun(assigns []*syntax.Assign, argv []Value) Status {
	if len(argv) == 0 {
		for _, assign := range assigns {
			sh.assignNode(assign)
		}
		if sh.flow != running {
			return sh.status
		}
		if sh.substituted {
			sh.onlyAssigned = !sh.guessing && !sh.testing && !sh.inSubshell
			return Unsure
		}
		return Success
	}
	if len(assigns) == 0 {
		return sh.run(argv)
	}
	// Shells differ on whether such assignments outlast a function or a special builtin.
	if name := argv[0].text; sh.Defines(name) || name != "exec" && slices.Contains(specialBuiltins, name) {
		return sh.GiveUp("an assignment in front of %s", name)
	}
	outer := sh.variables
	sh.spend(statementCost * len(outer))
	sh.variables = maps.Clone(outer)
	defer func() { sh.variables = outer }()
	for _, assign := range assigns {
		sh.assignNode(assign)
		sh.export(assign.Name.Value)
	}
	return sh.run(argv)
}

func (sh *Shell) assignNode(assign *syntax.Assign) {
	if assign.Array != nil || assign.Index != nil || assign.Append && !sh.isBash() {
		sh.GiveUp("an array or another extension of bash")
		return
	}
	value := sh.text(assign.Value)
	if assign.Append {
		earlier, _ := sh.parameter(assign.Name.Value)
		value = join([]Value{earlier, value}, "")
		sh.spend(value.cost())
	}
	sh.assign(assign.Name.Value, value)
}

// run looks a command up in the order that a shell does.
func (sh *Shell) run(argv []Value) Status {
	if sh.flow != running {
		return sh.status
	}
	name := argv[0].text
	if called, defined := sh.functions[name]; defined {
		return sh.callFunction(called, argv[1:])
	}
	if status, isBuiltin := sh.builtin(name, argv[1:]); isBuiltin {
		return status
	}
	if slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, path.Dir(name)) {
		name = path.Base(name)
	}
	// These programs do what the builtins of the same names do.
	if slices.Contains([]string{"true", "false", "test", "["}, name) {
		status, _ := sh.builtin(name, argv[1:])
		return status
	}
	if command := sh.config.Commands[name]; command != nil {
		return command(sh, wordsOf(argv[1:]))
	}
	if status, isTool := sh.tool(name, argv[1:]); isTool {
		return status
	}
	switch {
	case strings.HasSuffix(name, "\r"):
		return sh.Fail("the line ends with CRLF, and the shell takes the carriage return for part of a command's name")
	case sh.capturing && sh.config.IsHarmless != nil && sh.spend(16*statCost) && sh.config.IsHarmless(wordsOf(argv)):
		return Unsure
	}
	return sh.launch(argv)
}

func (sh *Shell) callFunction(called function, args []Value) Status {
	if slices.ContainsFunc(args, Value.isUnknown) {
		// An unknown argument may split into any number of words.
		return sh.GiveUp("a function's argument that only the booted machine knows")
	}
	outer := *sh
	sh.args = args
	sh.source = called.source
	sh.shadowed = map[string]variable{}
	status := sh.untilReturn(func() Status { return sh.statement(called.body) })
	maps.Copy(sh.variables, sh.shadowed)
	sh.args = outer.args
	sh.source = outer.source
	sh.shadowed = outer.shadowed
	return status
}
