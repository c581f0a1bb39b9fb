package openrc

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
)

// requireCommand is not OpenRC's. It stands for the loop that checks required_dirs and required_files.
const requireCommand = "kubeletsvc-require"

// commands models the functions and programs that OpenRC gives to scripts.
func (r *run) commands() map[string]shell.Command {
	commands := map[string]shell.Command{
		"checkpath":     r.checkpath,
		"default_start": r.defaultStart,
		"eend":          eend,
		"eerror":        func(sh *shell.Shell, _ []flags.Word) shell.Status { return sh.Fail("it reports an error") },
		"yesno":         yesno,
		requireCommand:  requirePaths,
		startStopDaemon: r.daemonCommand(startStopDaemon),
		superviseDaemon: r.daemonCommand(superviseDaemon),
	}
	for name := range strings.FieldsSeq("ebegin einfo ewarn veinfo vewarn") {
		commands[name] = func(*shell.Shell, []flags.Word) shell.Status { return shell.Success }
	}
	for name := range strings.FieldsSeq("after before config keyword need provide use want") {
		commands[name] = r.dependencyCommand(name)
	}
	return commands
}

func isComputed(word flags.Word) bool { return word.Computed }

// eend prints the result of a step, and ends with the status that it is given.
func eend(sh *shell.Shell, args []flags.Word) shell.Status {
	switch {
	case len(args) == 0 || args[0].Text == "0" && !args[0].Computed:
		return shell.Success
	case args[0].Text == "1" && !args[0].Computed:
		return sh.Fail("it reports an error")
	}
	return shell.Unsure
}

// yesno takes a truth value, or the name of a variable that holds one.
func yesno(sh *shell.Shell, args []flags.Word) shell.Status {
	var value flags.Word
	if len(args) > 0 {
		value = args[0]
	}
	if named, isSet := sh.Lookup(value.Text); isSet && !value.Computed {
		value = named
	}
	switch {
	case value.Computed || strings.HasPrefix(value.Text, "RC_"):
		return shell.Unsure
	case slices.Contains([]string{"yes", "true", "on", "1"}, strings.ToLower(value.Text)):
		return shell.Success
	}
	return sh.Fail("%q does not mean yes", value.Text)
}

func requirePaths(sh *shell.Shell, args []flags.Word) shell.Status {
	if len(args) == 0 || slices.ContainsFunc(args, isComputed) {
		return shell.Unsure
	}
	for _, name := range args[1:] {
		status := sh.Eval("test "+quote.Shell(args[0].Text)+" "+quote.Shell(name.Text), name.Origin)
		if status == shell.Failure {
			return sh.Fail("%q is missing", name.Text)
		}
		if status != shell.Success {
			return status
		}
	}
	return shell.Success
}

var checkpathOptions = optionTable{
	"d": "directory", "f": "file", "q": "quiet", "m": "mode=", "o": "owner=",
}

var octalMode = lazy.Regexp(`^0*[0-7]{1,4}$`)

// checkpath creates files and folders, but not the folders above them.
func (r *run) checkpath(sh *shell.Shell, args []flags.Word) shell.Status {
	options, names, understood := checkpathOptions.parse(args)
	_, isFile := options["file"]
	_, isFolder := options["directory"]
	mode, hasMode := options["mode"]
	hasOddMode := hasMode && !octalMode().MatchString(mode.Text)
	if !understood || isFile == isFolder || hasOddMode || len(names) == 0 || slices.ContainsFunc(args, isComputed) {
		return sh.GiveUp("this use of checkpath")
	}
	if owner, isGiven := options["owner"]; isGiven {
		if status := r.findAccount(owner.Text); status != shell.Success {
			return status
		}
	}
	kind := shell.Directory
	if isFile {
		kind = shell.Regular
	}
	for _, name := range names {
		if status := sh.Create(name.Text, kind); status != shell.Success {
			return status
		}
	}
	return shell.Success
}

// optionTable maps an option's letter to its long name, which ends in = if the option takes a value.
type optionTable map[string]string

// parse reads a command line as getopt_long does, and reports whether it knows every option.
// The result has the options by their long names.
func (table optionTable) parse(args []flags.Word) (options map[string]flags.Word, operands []flags.Word, ok bool) {
	options = map[string]flags.Word{}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg.Text == "--" {
			return options, append(operands, args...), true
		}
		if !strings.HasPrefix(arg.Text, "-") {
			operands = append(operands, arg)
			continue
		}
		spelling, value, hasValue := strings.Cut(arg.Text, "=")
		name, takesValue := strings.CutSuffix(table.find(spelling), "=")
		switch {
		case name == "", hasValue && (!takesValue || !strings.HasPrefix(spelling, "--")):
			return nil, nil, false
		case hasValue || !takesValue:
			arg.Text = value
		case len(args) == 0:
			return nil, nil, false
		default:
			arg = args[0]
			args = args[1:]
		}
		if _, isRepeated := options[name]; isRepeated && takesValue {
			return nil, nil, false
		}
		options[name] = arg
	}
	return options, operands, true
}

func (table optionTable) find(spelling string) string {
	for letter, long := range table {
		if spelling == "-"+letter || spelling == "--"+strings.TrimSuffix(long, "=") {
			return long
		}
	}
	return ""
}
