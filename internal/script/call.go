package script

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// RunProgram follows a program that is started without a shell, as a service's hook is.
func (m *Machine) RunProgram(at pos.Origin, argv []string, environment map[string]string) {
	p := m.newProcess()
	for name, value := range environment {
		p.assign(name, value)
	}
	m.Begin(at)
	p.call(argv)
}

func (p *process) runCall(call *syntax.CallExpr) Answer {
	at := p.At
	argv := p.fields(call.Args...)
	p.At = at
	if len(argv) == 0 {
		p.assignAll(call.Assigns)
		// In a=$(curl ...), the status is the command's.
		p.endedWithChore = slices.ContainsFunc(call.Assigns, func(assignment *syntax.Assign) bool {
			return IsComputed(p.variables[assignment.Name.Value].Str)
		})
		if p.endedWithChore {
			return Maybe
		}
		return Yes
	}
	if len(call.Assigns) > 0 {
		p = p.fork()
		p.assignAll(call.Assigns)
	}
	if body := p.functions[argv[0]]; body != nil {
		return p.callFunction(body, argv[1:])
	}
	return p.call(argv)
}

func (p *process) callFunction(body *syntax.Stmt, args []string) Answer {
	outer := *p
	p.args = slices.Concat(p.args[:1], args)
	p.lines = nil
	p.shadowed = map[string]expand.Variable{}
	status := p.runAll(body)
	p.finish(function)
	maps.Copy(p.variables, p.shadowed)
	p.args, p.lines, p.shadowed = outer.args, outer.lines, outer.shadowed
	return status
}

var systemFolder = lazy.Regexp(`^(\.|(/usr|/usr/local|/opt)?/s?bin)$`)

// call runs a builtin, a tool that we know, a script, or a program that we cannot read.
func (p *process) call(argv []string) Answer {
	if len(argv) == 0 {
		return Yes
	}
	name := path.Base(argv[0])
	if systemFolder().MatchString(path.Dir(argv[0])) && !strings.HasPrefix(argv[0], "./") {
		p.Program = cmp.Or(p.script, name)
		if status, isBuiltin := p.builtin(name, argv[1:]); isBuiltin {
			return status
		}
		for _, family := range []func(string, []string) (Answer, bool){p.launcher, p.textTool, p.fileTool, p.systemTool} {
			if status, isKnown := family(name, argv[1:]); isKnown {
				p.isAssumed = p.isAssumed || p.isTesting && (status == Yes || p.endedWithChore)
				return status
			}
		}
	}
	file := p.path(argv[0])
	if !strings.Contains(argv[0], "/") {
		file = cmp.Or(p.FindProgram(name, strings.Split(shell.DefaultPath, ":")...), Computed)
	}
	if p.Has(file) == Yes && !p.isRunnable(file) {
		p.NotFound(file)
		if p.mayHaveAnyFile {
			return Maybe // A command that we cannot read may have changed its mode.
		}
		return No
	}
	child := p.fork()
	child.stopsAtFailure = false
	return child.runFile(file, argv[1:])
}

var (
	otherInterpreter = lazy.Regexp(`^#!.*`)
	shellInterpreter = lazy.Regexp(`[/ ](ba|da|a)?sh\b|^$`)
	scriptName       = lazy.Regexp(`^[\w.+-]{1,64}\.(sh|bash|py|pl|rb|ps1|cmd|bat)$`)
)

func isScriptName(name string) bool { return scriptName().MatchString(name) }

var distributionsFile = lazy.Regexp(`^(/usr)?/(s?bin|lib|libexec|share)/`)

// isLocalScript reports whether a file whose text we lack may be a script that was made for this image.
func (m *Machine) isLocalScript(name string) bool {
	beginning, _ := m.Files.Examine(name, tree.Beginning)
	isShell := strings.HasPrefix(beginning, "#!") && shellInterpreter().MatchString(beginning)
	return isScriptName(m.Files.Base(name)) || isShell && !distributionsFile().MatchString(name)
}

// runFile follows a script in this process.
func (p *process) runFile(file string, args []string) Answer {
	exists := p.Has(file)
	// An unquoted password with a ; or & in it parses as a program, so only the name of a real one is shown.
	name := "an unknown program"
	if p.Files.Exists(file) || isScriptName(path.Base(file)) {
		name = path.Base(file)
	}
	p.Program = cmp.Or(p.script, name)
	text := p.readScript(file)
	switch {
	case exists == No:
		p.lacked = file
		if isScriptName(name) {
			p.NotFound(file)
		}
		return No
	case text == Computed:
		if exists == Maybe && (p.missed == file || p.missed == path.Dir(file)) {
			p.needMissed()
		}
		return p.runUnknown(args)
	case !shellInterpreter().MatchString(otherInterpreter().FindString(text)):
		return p.runUnknown(append(slices.Clip(args), file))
	}
	defer func(args []string, script string) { p.args, p.script = args, script }(p.args, p.script)
	defer p.finish(function)
	p.args = append([]string{file}, args...)
	p.script = p.Program
	return p.runText(text, nil)
}

// runUnknown stands for a program that we cannot read. It addresses what its arguments name, and what is named in a
// script among them, as in "python3 /opt/setup.py".
func (p *process) runUnknown(args []string) Answer {
	var words []string
	for _, arg := range args {
		if path.IsAbs(arg) && (isScriptName(path.Base(arg)) || p.Files.IsExecutable(arg)) {
			arg = p.readScript(arg)
		}
		words = append(words, arg)
	}
	p.Unreadable(words...)
	p.print(Computed + "\n")
	return Maybe
}

var setsErrexit = lazy.Regexp(`(?:^| )([-+])(?:[a-zA-Z]*e|[a-zA-Z]*o errexit)`)

var leavers = map[string]scope{"continue": iteration, "break": loop, "return": function, "exit": wholeShell}

func (p *process) builtin(name string, args []string) (status Answer, isKnown bool) {
	first := cmp.Or(args...)
	switch name {
	case ":", "true", "trap", "shopt", "umask", "ulimit", "wait", "sleep":
	case "echo":
		p.echo(args)
	case "false":
		return No, true
	case "test":
		return p.decide(args...), true
	case "[":
		return p.decide(args[:max(0, len(args)-1)]...), true
	case "continue", "break", "return", "exit":
		return p.leave(leavers[name], p.decide(cmp.Or(first, Computed), "=", "0")), true
	case "cd", "pushd", "popd":
		p.changeFolder(name, cmp.Or(parse(args, "").operands...))
	case "set":
		if first == "--" {
			p.args = slices.Concat(p.args[:1], args[1:])
		} else if option := setsErrexit().FindStringSubmatch(strings.Join(args, " ")); option != nil {
			p.stopsAtFailure = option[1] == "-" && (p.stopsAtFailure || !p.Unsure)
		}
	case "shift":
		count, _ := strconv.ParseUint(first, 10, 16) // Without a number it is 1.
		p.args = slices.Concat(p.args[:1], p.args[min(1+max(1, int(count)), len(p.args)):])
	case "read", "unset", "getopts", "mapfile", "readarray":
		for _, variable := range args {
			p.assign(variable, Computed)
		}
		return Maybe, true
	case "eval":
		return p.runText(strings.Join(args, " "), nil), true
	case ".", "source":
		return p.source(p.path(first)), true
	default:
		return Maybe, false
	}
	return Yes, true
}

// changeFolder keeps pushd's stack in a variable, a folder to a line, so that a branch or a subshell treats it as one.
func (p *process) changeFolder(builtin, folder string) {
	current := p.variables["PWD"].Str
	stack := p.variables["DIRSTACK"].Str
	switch {
	case builtin == "popd":
		folder, stack, _ = strings.Cut(stack, "\n")
	case builtin == "pushd":
		stack = current + "\n" + stack
	case folder == "":
		folder = p.variables["HOME"].Str
	}
	if folder == "-" {
		folder = p.variables["OLDPWD"].Str
	}
	p.assign("PWD", path.Clean(p.path(cmp.Or(folder, Computed))))
	p.assign("OLDPWD", current)
	p.assign("DIRSTACK", stack)
}

func (p *process) source(file string) Answer {
	// A file such as /etc/os-release or /run/metadata/flatcar only sets variables, which are unknown as it is.
	if p.Read(file) == Computed && !isScriptName(path.Base(file)) {
		p.needs[""] = cmp.Or(p.missed, p.needs[""])
		return Maybe
	}
	return p.runFile(file, p.args[1:])
}

// prefixes lists the programs that run the rest of their arguments, with their options that take a value.
var prefixes = map[string]string{
	"sudo": "-u -g -p -C -D", "env": "-u -C", "nice": "-n", "ionice": "-c -n", "timeout": "-s -k",
	"nohup": "", "exec": "-a", "command": "", "busybox": "", "flock": "-w",
}

// launcher models the programs that run other commands.
func (p *process) launcher(name string, args []string) (status Answer, isKnown bool) {
	if valued, isPrefix := prefixes[name]; isPrefix {
		options := parseUpTo(1, args, valued)
		argv := options.operands
		if name == "timeout" || name == "flock" {
			argv = argv[min(1, len(argv)):]
		}
		for ; len(argv) > 0 && strings.Contains(argv[0], "="); argv = argv[1:] {
			variable, value, _ := strings.Cut(argv[0], "=")
			p.assign(variable, value)
		}
		if name == "command" && options.has("-v", "-V") {
			p.print(Computed + "\n")
			return Maybe, true
		}
		status = p.call(argv)
		if name == "exec" && len(argv) > 0 {
			p.leaving = wholeShell
		}
		return status, true
	}
	switch name {
	case "sh", "bash", "dash", "ash":
		return p.fork().runShell(parseUpTo(1, args, "-o")), true
	case "run-parts":
		for _, file := range p.Children(p.path(cmp.Or(parse(args, "-a").operands...))) {
			p.when(AnswerOf(IsComputed(file) || p.isRunnable(file)), func() Answer { return p.call([]string{file}) })
		}
		return Yes, true
	}
	return Maybe, false
}

func (p *process) runShell(options options) Answer {
	p.stopsAtFailure = options.has("-e")
	operands := options.operands
	switch {
	case len(operands) == 0 || options.has("-s"):
		p.args = slices.Concat(p.args[:1], operands)
		return p.runText(p.stdin, nil)
	case options.has("-c"):
		p.args = slices.Concat(p.args[:1], operands[min(2, len(operands)):])
		return p.runText(operands[0], nil)
	}
	return p.runFile(p.path(operands[0]), operands[1:])
}
