package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// launch takes a program that we have no model for as the one that the script is there to start.
func (sh *Shell) launch(argv []Value) Status {
	if status := sh.start(argv); status != Success {
		return status
	}
	return Unsure
}

// Start records that the script starts a program. Only one start can be followed.
func (sh *Shell) Start(argv []flags.Word) Status { return sh.start(valuesOf(argv...)) }

func (sh *Shell) start(values []Value) Status {
	if sh.Launch != nil {
		return sh.GiveUpAt(sh.Launch.At, "what %s does", sh.Launch.Argv[0].Text)
	}
	argv := wordsOf(values)
	for i, value := range values {
		isFlag := value.outline == oneFlag || value.outline == openFlag
		if value.unknown && (i == 0 || !isFlag) {
			return sh.GiveUpAt(argv[i].Origin, "%s, a value that only the booted machine knows", argv[i].Text)
		}
	}
	program := sh.findProgram(argv[0].Text)
	if sh.inSubshell || program == "" {
		return sh.GiveUp("what %s does", argv[0].Text)
	}
	if !sh.IsCertain() {
		return Unsure
	}
	argv[0].Text = program
	prefix := PrefixLength(flags.Texts(argv))
	if prefix > 0 && sh.Stat(program).Executable && sh.spend(statementCost*len(argv)) {
		return sh.start(values[prefix:])
	}
	environment := sh.environment()
	if err := CheckExecLimits(argv, environment); err != nil {
		return sh.Fail("%v", err)
	}
	sh.Launch = &Launch{Argv: argv, Environment: environment, At: sh.at}
	sh.Launch.FirstOpen = max(0, slices.IndexFunc(values, func(value Value) bool { return value.outline == openFlag }))
	sh.Launch.MustSucceed = sh.exitOnError && !sh.testing
	return Success
}

// findProgram returns the absolute path that a command's name stands for, or "" if that cannot be known.
func (sh *Shell) findProgram(name string) string {
	if strings.Contains(name, "/") {
		if sh.Stat(name).Kind == Undecided {
			return ""
		}
		if path.IsAbs(name) {
			return name
		}
		return path.Join(sh.dir, name)
	}
	searchPath := sh.variables["PATH"].value
	if searchPath.unknown {
		return ""
	}
	// The script does not miss the places on the search path that lack the program.
	missing := sh.Missing
	defer func() { sh.Missing = missing }()
	for dir := range strings.SplitSeq(searchPath.text, ":") {
		file := sh.Stat(path.Join(dir, name))
		if file.Kind == Undecided || !path.IsAbs(dir) {
			return ""
		}
		if file.Kind == Regular && file.Executable {
			return path.Join(dir, name)
		}
	}
	return ""
}

// These are the limits of execve(2) on Linux, with 4 KiB pages and the usual 8 MiB stack.
const (
	maxExecString = 128 << 10
	maxExecTotal  = 2 << 20
	pointerSize   = 8
)

// CheckExecLimits returns an error if Linux would refuse to start a program with these arguments and variables.
func CheckExecLimits(argv []flags.Word, environment map[string]flags.Word) error {
	total := 0
	for i, arg := range argv {
		if len(arg.Text) >= maxExecString {
			return fmt.Errorf("argument %d is over the kernel's limit of %d bytes", i, maxExecString)
		}
		total += len(arg.Text) + 1 + pointerSize
	}
	for name, value := range environment {
		size := len(name) + len("=") + len(value.Text)
		if size >= maxExecString {
			return fmt.Errorf("the variable %s is over the kernel's limit of %d bytes", name, maxExecString)
		}
		total += size + 1 + pointerSize
	}
	if total > maxExecTotal {
		return fmt.Errorf("the command line is over the kernel's limit of %d bytes", maxExecTotal)
	}
	return nil
}
