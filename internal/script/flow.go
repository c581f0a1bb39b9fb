package script

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
)

// RunShell follows commands that are the lines of one shell script, as cloud-init's are.
func (m *Machine) RunShell(commands ...Command) {
	var text strings.Builder
	var lines []pos.Origin
	for _, command := range commands {
		text.WriteString(command.Text + "\n")
		lines = append(lines, slices.Repeat([]pos.Origin{command.At}, 1+strings.Count(command.Text, "\n"))...)
	}
	if len(lines) == 0 {
		return
	}
	m.Begin(lines[0])
	m.Exit, m.Guards = nil, nil
	p := m.newProcess()
	p.isOutermost = true
	p.runText(text.String(), lines)
	if at := m.At; p.leaving == wholeShell {
		m.Exit = &at
	}
	// kubeadm runs in the same shell, and so is found on the same PATH.
	for folder := range strings.SplitSeq(p.variables["PATH"].Str, ":") {
		if m.Files.IsAbs(folder) && !slices.Contains(m.SearchPath, folder) {
			m.SearchPath = append(slices.Clip(m.SearchPath), folder)
		}
	}
}

// process is one imagined shell. Where package shell gives up, because it must be sure, this one goes on.
type process struct {
	*Machine
	variables map[string]expand.Variable
	functions map[string]*syntax.Stmt
	// shadowed holds the outer variables that the current function's local ones hide. It is nil outside functions.
	shadowed map[string]expand.Variable
	// needs has, for a variable, the file that a profile lacks and on which its value depends. The entry for "" is a
	// sourced file, which may have set any variable that we do not have.
	needs map[string]string
	// args holds $0, $1 and so on.
	args   []string
	stdin  string
	stdout *strings.Builder
	// lines has the place of each line. It is nil inside a script or a function, whose caller is blamed.
	lines []pos.Origin
	// script is the name of the outermost script that is being followed, or "".
	script string
	// leaving is what the shell is certain to be leaving, and mayLeave what it has perhaps left.
	leaving, mayLeave scope
	// isTesting is true inside a condition, where stopsAtFailure, which is set -e, does not apply.
	stopsAtFailure, isTesting bool
	// isOutermost marks the shell of RunShell itself, as opposed to a subshell or a script that it starts.
	isOutermost bool
	// endedWithChore means that the latest command is one which seldom fails.
	endedWithChore bool
	depth          int
}

// scope is what continue, break, return and exit leave.
type scope int

const (
	nothing scope = iota
	iteration
	loop
	function
	wholeShell
)

func (m *Machine) newProcess() *process {
	p := &process{Machine: m, args: []string{"sh"}, stdin: Computed, stdout: &strings.Builder{}}
	p.variables = map[string]expand.Variable{}
	p.functions = map[string]*syntax.Stmt{}
	p.needs = map[string]string{}
	p.assign("PWD", "/")
	p.assign("HOME", "/root")
	p.assign("IFS", " \t\n")
	return p
}

// fork returns a subshell, which cannot change this shell's variables or end it.
func (p *process) fork() *process {
	p.spend(stepCost * (len(p.variables) + len(p.functions)) / 8)
	child := *p
	child.mayLeave = nothing
	child.isOutermost = false
	child.variables = maps.Clone(p.variables)
	child.functions = maps.Clone(p.functions)
	child.shadowed = maps.Clone(p.shadowed)
	child.needs = maps.Clone(p.needs)
	return &child
}

func (p *process) runText(text string, lines []pos.Origin) Answer {
	const parseCost = 8
	if !p.spend(parseCost * len(text)) {
		return Maybe
	}
	file, err := shell.Parse(text, syntax.LangBash)
	if err != nil {
		p.Unreadable(text)
		return Maybe
	}
	defer func(outer []pos.Origin) { p.lines = outer }(p.lines)
	p.lines = lines
	return p.runAll(file.Stmts...)
}

func (p *process) runAll(statements ...*syntax.Stmt) Answer {
	const deepest = 100
	p.depth++
	defer func(outer bool) { p.Unsure, p.depth = outer, p.depth-1 }(p.Unsure)
	if p.depth > deepest {
		p.Unreadable()
		return Maybe
	}
	status, mayHaveLeft := Yes, p.mayLeave
	inherited, missed := p.missed, p.missed
	for _, statement := range statements {
		if p.leaving != nothing || !p.spend(stepCost) {
			break
		}
		if line := int(statement.Pos().Line()); line > 0 && line <= len(p.lines) {
			p.At = p.lines[line-1]
		}
		p.missed = inherited
		status = p.runStatement(statement)
		missed = cmp.Or(p.missed, missed)
		if p.mayLeave != nothing {
			// Whether the later statements run depends on what this one depends on.
			inherited = cmp.Or(inherited, p.missed)
		}
		if p.depth == 1 {
			p.passGuard()
		}
	}
	p.missed = missed
	if p.mayLeave > mayHaveLeft {
		return Maybe // The list may have ended early, with another status.
	}
	return status
}

func (p *process) runStatement(statement *syntax.Stmt) Answer {
	p.Unsure = p.Unsure || p.mayLeave != nothing
	p.endedWithChore = false
	if statement.Background {
		p.fork().runRedirected(statement)
		return Yes
	}
	status := p.runRedirected(statement)
	switch {
	case statement.Negated:
		p.endedWithChore = false
		return status.Not()
	case status != No || !p.stopsAtFailure || p.isTesting || !isOneCommand(statement.Cmd):
	case p.lacked != "" && p.depth > 1 && p.isOutermost:
		// kubeadm runs only if the boot creates the file, and then so does every command before kubeadm.
		if guard := (Absent{p.At, p.lacked}); !p.Unsure && !slices.Contains(p.Guards, guard) {
			p.Guards = append(p.Guards, guard)
		}
		return Maybe
	case p.lacked != "" && p.depth > 1:
		// The boot may create the file, so the rest of the script may still run.
		p.mayLeave = wholeShell
	default:
		p.leave(wholeShell, No)
	}
	return status
}

// isOneCommand reports whether set -e applies to a command as a whole, and not to those in it.
func isOneCommand(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.CallExpr, *syntax.Subshell, *syntax.TestClause:
		return true
	case *syntax.BinaryCmd:
		return command.Op == syntax.Pipe
	}
	return false
}

// passGuard goes on after an exit such as "test -d /data || exit 1", because the boot may create what the image lacks.
// It does the same after "mount /data && exit", because the program may fail.
func (p *process) passGuard() {
	if p.leaving == wholeShell && (p.lacked != "" || p.isAssumed) {
		p.Guards = append(p.Guards, Absent{p.At, p.lacked})
		p.leaving = nothing
	}
	p.lacked, p.isAssumed = "", false
}

func (p *process) runRedirected(statement *syntax.Stmt) Answer {
	defer func(stdin string, stdout *strings.Builder) { p.stdin, p.stdout = stdin, stdout }(p.stdin, p.stdout)
	var writes []func()
	outer, input := p.emptied, ""
	for _, redirect := range statement.Redirs {
		name := p.text(redirect.Word)
		switch redirect.Op {
		case syntax.RdrIn:
			input = p.path(name)
		case syntax.WordHdoc:
			p.stdin = name + "\n"
		case syntax.Hdoc, syntax.DashHdoc:
			p.stdin = p.document(redirect)
		case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob, syntax.AppOut, syntax.AppAll:
			output := &strings.Builder{}
			if redirect.N == nil || redirect.N.Value == "1" {
				p.stdout = output
			}
			name = p.path(name)
			write := p.Append
			if redirect.Op != syntax.AppOut && redirect.Op != syntax.AppAll {
				write, p.emptied = p.Put, name
			}
			writes = append(writes, func() { write(name, output.String()) })
		case syntax.DplOut:
			if redirect.N == nil && name == "2" {
				p.stdout = &strings.Builder{}
			}
		}
	}
	if input != "" {
		p.stdin = p.Read(input)
	}
	failures := p.failures
	status := p.run(statement.Cmd)
	p.emptied = outer
	for _, write := range writes {
		write()
	}
	// The real image may have what the command lacks, if we see only a part of it.
	if p.failures > failures {
		p.failures, status = failures, Maybe
	}
	return status
}

func (p *process) run(command syntax.Command) Answer {
	switch command := command.(type) {
	case *syntax.CallExpr:
		return p.runCall(command)
	case *syntax.Block:
		return p.runAll(command.Stmts...)
	case *syntax.Subshell:
		return p.fork().runAll(command.Stmts...)
	case *syntax.BinaryCmd:
		return p.runBinary(command)
	case *syntax.IfClause:
		return p.runIf(command)
	case *syntax.CaseClause:
		p.runCase(p.text(command.Word), command.Items)
	case *syntax.ForClause:
		p.runFor(command)
	case *syntax.WhileClause:
		if p.test(command.Cond...) != AnswerOf(command.Until) {
			p.repeat(command.Do)
		}
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return p.runAll(command.Stmt)
		}
	case *syntax.FuncDecl:
		if command.Name != nil {
			p.functions[command.Name.Value] = command.Body
		}
	case *syntax.DeclClause:
		p.declare(command)
	case *syntax.TestClause:
		return p.bashTest(command.X)
	case *syntax.ArithmCmd, *syntax.LetClause:
		p.forgetNamesIn(command)
		return Maybe
	}
	if p.leaving != nothing {
		return Maybe // The status is that of a return inside the loop or the case.
	}
	return Yes
}
