package shell

import (
	"slices"
	"strconv"
	"strings"
)

var specialBuiltins = strings.Fields(
	". : break continue eval exec exit export local readonly return set shift source trap unset")

// builtin runs a command that is part of the shell, and reports whether the name is one that we model.
func (sh *Shell) builtin(name string, args []Value) (status Status, isBuiltin bool) {
	switch name {
	case ":", "true":
		return Success, true
	case "false":
		return sh.explained(Failure), true
	case "test", "[":
		return sh.explained(sh.testCommand(name, args)), true
	case "eval":
		return sh.eval(args), true
	case "exec":
		return sh.exec(args), true
	case "export", "local", "readonly":
		return sh.declare(name, args), true
	case "exit", "return":
		return sh.exit(name, args), true
	}
	if !slices.Contains(specialBuiltins, name) && name != "cd" || name == "trap" {
		return Unsure, false
	}
	switch {
	case slices.ContainsFunc(args, Value.isUnknown):
		return sh.GiveUp("an argument of %s that only the booted machine knows", name), true
	case name == "." || name == "source":
		return sh.dot(name, args), true
	case name == "unset":
		return sh.unset(args), true
	case !sh.IsCertain():
		return Unsure, true
	case name == "cd":
		return sh.cd(args), true
	case name == "set":
		return sh.set(args), true
	case name == "shift":
		return sh.shift(args), true
	case len(args) > 0 || sh.loops == 0:
		return sh.GiveUp("this use of %s", name), true
	}
	sh.leave(leavers[name])
	return Success, true
}

var leavers = map[string]flow{"break": breaking, "continue": continuing, "return": returning, "exit": exited}

func (sh *Shell) eval(args []Value) Status {
	if computed := slices.IndexFunc(args, Value.isUnknown); computed >= 0 {
		word := args[computed].word()
		return sh.GiveUpAt(word.Origin, "%s, a value that only the booted machine knows", word.Text)
	}
	return sh.evaluate(join(args, " "))
}

func (sh *Shell) exec(args []Value) Status {
	if len(args) == 0 {
		return Success
	}
	if strings.HasPrefix(args[0].text, "-") {
		return sh.GiveUp("an option of exec")
	}
	status := sh.launch(args)
	if sh.Launch != nil {
		sh.Launch.Replaces = true
	}
	sh.leave(exited)
	return status
}

func (sh *Shell) exit(name string, args []Value) Status {
	if name == "return" && sh.returnable == 0 || len(args) > 1 {
		return sh.GiveUp("this use of %s", name)
	}
	status := sh.status
	if len(args) == 1 {
		status = Unsure
		if code, err := strconv.ParseUint(args[0].text, 10, 8); err == nil && !args[0].unknown {
			status = sh.explained(StatusOf(code == 0))
		}
	}
	sh.leave(leavers[name])
	return status
}

func (sh *Shell) dot(name string, args []Value) Status {
	switch {
	case name == "source" && sh.config.Dialect == Dash:
		return sh.Fail("this shell has no source command, only the dot")
	case name == "source" && sh.config.Dialect == AnySh:
		return sh.GiveUp("the source command, which not every sh has")
	case len(args) != 1 || !strings.HasPrefix(args[0].text, "/"):
		return sh.GiveUp("a sourced file that is not named by one absolute path")
	}
	return sh.Source(args[0].text)
}

func (sh *Shell) cd(args []Value) Status {
	if len(args) != 1 || !strings.HasPrefix(args[0].text, "/") {
		return sh.GiveUp("this use of cd")
	}
	switch target := sh.Stat(args[0].text); target.Kind {
	case Directory:
		sh.dir = target.Path
		return Success
	case Undecided:
		sh.dir = ""
		return Unsure
	}
	return sh.Fail("the folder %s does not exist", args[0].text)
}

func (sh *Shell) shift(args []Value) Status {
	count := 1
	var err error
	if len(args) > 0 {
		count, err = strconv.Atoi(args[0].text)
	}
	if err != nil || count < 0 || count > len(sh.args) {
		return sh.GiveUp("a shift past the last argument")
	}
	sh.args = sh.args[count:]
	return Success
}

// option returns the switch that a letter or a long name stands for, or nil if we do not know it.
func (sh *Shell) option(name string) *bool {
	// No pipeline has a known status, so pipefail changes as little as xtrace does. An older dash stops at it.
	if name == "pipefail" && (sh.isBash() || sh.config.Dialect == Busybox) {
		name = "xtrace"
	}
	return map[string]*bool{
		"a": &sh.exportAll, "allexport": &sh.exportAll, "e": &sh.exitOnError, "errexit": &sh.exitOnError,
		"f": &sh.noGlob, "noglob": &sh.noGlob, "u": &sh.noUnset, "nounset": &sh.noUnset,
		"v": new(bool), "x": new(bool), "xtrace": new(bool),
	}[name]
}

func (sh *Shell) set(args []Value) Status {
	for len(args) > 0 {
		word := args[0].text
		switch {
		case word == "--":
			sh.args = args[1:]
			return Success
		case word == "" || word[0] != '-' && word[0] != '+':
			sh.args = args
			return Success
		case len(word) == 1:
			return sh.GiveUp("set %s", word)
		}
		args = args[1:]
		for name := range strings.SplitSeq(word[1:], "") {
			if name == "o" && len(args) > 0 && len(args[0].text) > 1 {
				name, args = args[0].text, args[1:]
			}
			option := sh.option(name)
			if option == nil {
				return sh.GiveUp("set %s", word)
			}
			*option = word[0] == '-'
		}
	}
	return Success
}
