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
	case ".", "source", "break", "continue", "cd", "set", "shift", "unset":
		if slices.ContainsFunc(args, Value.isUnknown) {
			return sh.GiveUp("an argument of %s that only the booted machine knows", name), true
		}
		return sh.builtinWithKnownArgs(name, args), true
	}
	return Unsure, false
}

func (sh *Shell) builtinWithKnownArgs(name string, args []Value) Status {
	switch name {
	case ".", "source":
		return sh.dot(name, args)
	case "unset":
		return sh.unset(args)
	}
	if !sh.IsCertain() {
		return Unsure
	}
	switch name {
	case "cd":
		return sh.cd(args)
	case "set":
		return sh.set(args)
	case "shift":
		return sh.shift(args)
	}
	if len(args) > 0 || sh.loops == 0 {
		return sh.GiveUp("this use of %s", name)
	}
	sh.leave(map[string]flow{"break": breaking, "continue": continuing}[name])
	return Success
}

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
		code, err := strconv.ParseUint(args[0].text, 10, 8)
		if err == nil && !args[0].unknown {
			status = sh.explained(StatusOf(code == 0))
		} else {
			status = Unsure
		}
	}
	sh.leave(map[string]flow{"exit": exited, "return": returning}[name])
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

// longOptions maps the names after set -o to their letters.
var longOptions = map[string]rune{"allexport": 'a', "errexit": 'e', "noglob": 'f', "nounset": 'u', "xtrace": 'x'}

func (sh *Shell) set(args []Value) Status {
	for len(args) > 0 {
		option := args[0].text
		if option == "--" {
			sh.args = args[1:]
			break
		}
		if !strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "+") {
			sh.args = args
			break
		}
		if len(option) == 1 {
			return sh.GiveUp("set %s", option)
		}
		args = args[1:]
		for _, letter := range option[1:] {
			if letter == 'o' && len(args) > 0 {
				letter = sh.letterOf(args[0].text)
				args = args[1:]
			}
			if !sh.setOption(letter, option[0] == '-') {
				return sh.GiveUp("set %s", option)
			}
		}
	}
	return Success
}

func (sh *Shell) letterOf(option string) rune {
	// No pipeline has a known status, so pipefail changes as little as xtrace does. An older dash stops at it.
	if option == "pipefail" && (sh.isBash() || sh.config.Dialect == Busybox) {
		return 'x'
	}
	return longOptions[option]
}

// setOption reports whether it knows the option.
func (sh *Shell) setOption(letter rune, on bool) bool {
	switch letter {
	case 'a':
		sh.exportAll = on
	case 'e':
		sh.exitOnError = on
	case 'f':
		sh.noGlob = on
	case 'u':
		sh.noUnset = on
	case 'v', 'x':
	default:
		return false
	}
	return true
}
