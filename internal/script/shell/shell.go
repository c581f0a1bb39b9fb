// Package shell works out what a shell script would start, without running anything.
//
// It follows assignments, expansions, tests, branches, functions, eval and sourced files. What only the booted
// machine knows, such as a program's output, becomes an unknown value. If the result depends on such a value, or if the
// script does something that this package has no model for, the shell gives up and says where and why.
package shell

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Dialect says which shell reads the script.
type Dialect int

// The dialects.
const (
	// AnySh is a /bin/sh that we cannot identify, so only what all shells agree on is followed.
	AnySh Dialect = iota
	Dash
	Busybox
	// BashAsSh is bash under the name sh, which makes it keep closer to POSIX.
	BashAsSh
	Bash
)

// Status is how a command ends.
type Status int

// The statuses.
const (
	Success Status = iota
	Failure
	// Unsure means that only the booted machine can tell.
	Unsure
)

// Command models a program or function that the script can call. It is given the arguments after the name.
type Command func(sh *Shell, args []flags.Word) Status

// Config is the situation in which a script starts.
type Config struct {
	Files   Files
	Dialect Dialect
	// Dir is the working folder, or "" if it is not known.
	Dir string
	// Environment holds the inherited variables. A Computed one has an unknown value.
	Environment map[string]flags.Word
	// Args are $1, $2 and so on.
	Args []flags.Word
	// Commands adds to the commands that this package models.
	Commands map[string]Command
	// IsHarmless reports whether a program that runs inside $(...) leaves the start alone. If it is nil, none does.
	IsHarmless func(argv []flags.Word) bool
}

// Launch is the program that a script starts.
type Launch struct {
	// Argv begins with the program's absolute path.
	Argv        []flags.Word
	Environment map[string]flags.Word
	At          pos.Origin
	// FirstOpen is the index of the first argument from which unknown words may split off, or 0 if there is none.
	// Any Computed argument begins with a known --name=.
	FirstOpen int
	// CutAt is the place of a comment that ends the command before its last line, if there is one.
	CutAt pos.Origin
	// Replaces means that the program takes the shell's place, through exec.
	Replaces bool
	// MustSucceed means that set -e ends the script if the program fails.
	MustSucceed bool
}

// Shell is the state of one imagined shell process.
type Shell struct {
	// Launch is nil until the script starts a program.
	Launch *Launch
	// WhyUnknown names what made the shell give up, and its place. If it has a text, Launch cannot be trusted.
	WhyUnknown flags.Word
	// Fault says why the latest failing command failed, and where it is.
	Fault flags.Word
	// Read lists the files that were sourced, and Examined the paths that were sourced or tested, found or not.
	Read, Examined []string
	// Missing lists the paths that the script looked for and did not find.
	Missing []string

	config Config
	scope
	// written maps each path that the script wrote or removed to what is there now.
	written     map[string]File
	assignments []*assignment
	// links lists the links that the script made.
	links []string

	flow   flow
	status Status
	source *source
	at     pos.Origin
	// guessing is true inside a branch that may or may not run.
	guessing bool
	// testing is true inside a condition, where set -e does not apply.
	testing bool
	// inSubshell and capturing are true inside any subshell, and inside $(...).
	inSubshell, capturing bool
	// substituted records that the current command ran a $(...), and onlyAssigned that it then ran nothing else.
	substituted, onlyAssigned bool
	// depth counts nested statements, returnable the open functions and sourced files, and loops the open loops.
	depth, returnable, loops int
	work                     int
}

// scope is the part of the state that a subshell cannot change for its parent.
type scope struct {
	variables map[string]variable
	functions map[string]function
	// shadowed holds the outer variables that the current function's local ones hide. It is nil outside functions.
	shadowed map[string]variable
	args     []Value
	dir      string
	// These are set -a, -e, -f and -u.
	exportAll, exitOnError, noGlob, noUnset bool
}

type function struct {
	body   *syntax.Stmt
	source *source
}

// flow says whether the next statement runs, or what is being left.
type flow int

const (
	running flow = iota
	continuing
	breaking
	returning
	exited
	stuck
)

// DefaultPath is the search path of a script that inherits none.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// New returns a shell that has run nothing yet.
func New(config Config) *Shell {
	sh := &Shell{config: config, written: map[string]File{}}
	sh.dir = config.Dir
	sh.args = valuesOf(config.Args...)
	sh.functions = map[string]function{}
	sh.variables = map[string]variable{"PATH": {value: literal(DefaultPath, pos.Origin{}), isSet: true}}
	for name, word := range config.Environment {
		// A shell does not inherit IFS.
		if name != "IFS" {
			sh.variables[name] = variable{value: valuesOf(word)[0], at: word.Origin, isSet: true, exported: true}
		}
	}
	return sh
}

// Run reads text as the shell's own script. Origin is the place of a text that is not a whole file.
func (sh *Shell) Run(script flags.Word) Status {
	sh.at = script.Origin
	if script.Line > 0 {
		return sh.Eval(script.Text, script.Origin)
	}
	return sh.runSource(&source{file: script.File, text: script.Text})
}

// Eval runs a line of the caller's making, and blames the given place for it.
func (sh *Shell) Eval(line string, at pos.Origin) Status {
	sh.at = at
	return sh.evaluate(literal(line, at))
}

// Defines reports whether the script has defined a function of that name.
func (sh *Shell) Defines(name string) bool {
	_, defined := sh.functions[name]
	return defined
}

// Ended reports whether the shell has exited or given up.
func (sh *Shell) Ended() bool { return sh.flow == exited || sh.flow == stuck }

// EndedWithAssignment reports whether the latest command only assigned the output of a $(...).
func (sh *Shell) EndedWithAssignment() bool { return sh.onlyAssigned }

// IsStrict reports whether set -e or set -u is in force.
func (sh *Shell) IsStrict() bool { return sh.exitOnError || sh.noUnset }

// At returns the place of the current command.
func (sh *Shell) At() pos.Origin { return sh.at }

// GiveUp ends the evaluation at the current command. The reason is a noun phrase, such as "a background job".
func (sh *Shell) GiveUp(format string, args ...any) Status {
	return sh.GiveUpAt(sh.at, format, args...)
}

// GiveUpAt is GiveUp for another place than the current command.
func (sh *Shell) GiveUpAt(at pos.Origin, format string, args ...any) Status {
	if sh.flow != stuck {
		sh.flow = stuck
		sh.WhyUnknown = flags.Word{Text: fmt.Sprintf(format, args...), Origin: at}
	}
	return Unsure
}

// Fail makes the current command fail. The reason is a clause, such as "/etc/x does not exist".
func (sh *Shell) Fail(format string, args ...any) Status {
	sh.Fault = flags.Word{Text: fmt.Sprintf(format, args...), Origin: sh.at}
	return Failure
}

// die is Fail for an error that ends the shell.
func (sh *Shell) die(format string, args ...any) Status {
	sh.leave(exited)
	sh.status = sh.Fail(format, args...)
	return Failure
}

// leave starts to leave a loop, a function or the shell.
func (sh *Shell) leave(how flow) {
	if sh.IsCertain() && sh.flow == running {
		sh.flow = how
	}
}

// IsCertain reports whether the current command is sure to run, and gives up if it is not.
// A command calls it before it does something that cannot be recorded as an unknown value.
func (sh *Shell) IsCertain() bool {
	if sh.guessing {
		sh.GiveUp("a condition that only the booted machine can decide")
	}
	return !sh.guessing
}

// These limits keep a hostile script from using much time or memory. Work is counted in bytes handled.
const (
	maxDepth      = 200
	maxWork       = 32 << 20
	statementCost = 256
)

// Charge lets a Command count the bytes that it handles against the shell's limit.
func (sh *Shell) Charge(bytes int) { sh.spend(bytes) }

// spend counts work, and reports whether the evaluation may go on.
func (sh *Shell) spend(work int) bool {
	sh.work += work
	if sh.work > maxWork || sh.depth > maxDepth {
		sh.GiveUp("a script that is too large or too deeply nested")
	}
	return sh.flow == running
}

// StatusOf returns Success or Failure.
func StatusOf(succeeded bool) Status {
	if succeeded {
		return Success
	}
	return Failure
}

// Not returns the status after a !.
func (s Status) Not() Status {
	if s == Unsure {
		return Unsure
	}
	return StatusOf(s == Failure)
}
