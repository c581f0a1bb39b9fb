package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// bystanders are programs that end by themselves and change neither files nor the shell. Any of them may fail.
var bystanders = strings.Fields(`basename cat cut date dirname getent grep head hostname id ip logger ls modprobe
	mountpoint nproc pgrep pidof readlink stat swapoff sysctl tr umask uname wc which`)

// maxSleep is the longest pause, in seconds, that still counts as part of a start.
const maxSleep = 30

// tool models the programs that scripts commonly run before a daemon, and reports whether the call is one of them.
func (sh *Shell) tool(name string, args []Value) (status Status, isTool bool) {
	if name == "echo" || name == "printf" && len(args) > 0 && !strings.HasPrefix(args[0].text, "-") {
		return Success, true
	}
	// "ip netns exec" runs another program.
	runsAnother := name == "ip" && slices.ContainsFunc(args, func(arg Value) bool { return arg.text == "exec" })
	if slices.Contains(bystanders, name) && !runsAnother {
		return Unsure, true
	}
	if name == "ulimit" {
		return sh.ulimit(args), true
	}
	if slices.ContainsFunc(args, Value.isUnknown) {
		return Unsure, false
	}
	options, operands := cutOptions(args)
	switch {
	case len(operands) == 0:
	case name == "sleep" && len(args) == 1:
		seconds, err := strconv.ParseUint(operands[0], 10, 32)
		return Success, err == nil && seconds <= maxSleep
	case name == "command" && options == "-v", name == "mount" && strings.HasPrefix(options, "--make-") && len(args) == 2:
		return Unsure, true
	case name == "mkdir" && options == "-p":
		return each(operands, sh.createFolders), true
	case name == "mkdir" && options == "":
		return each(operands, sh.createOnce), true
	case name == "ln" && slices.Contains(linkOptions, options) && len(operands) == 2:
		return sh.link(operands[1]), true
	case name == "touch" && options == "":
		return each(operands, func(name string) Status { return sh.Create(name, Regular) }), true
	case name == "rm" && options == "-f":
		return each(operands, sh.remove), true
	}
	return Unsure, false
}

// linkOptions are the usual ways to make ln replace a name with a symbolic link.
var linkOptions = []string{"-sf", "-fs", "-s -f", "-sfn", "-snf", "-nsf"}

// generousLimits matches options of ulimit that leave kubelet room to start.
var generousLimits = lazy.Regexp(
	`^\s*(-[HS]\s+|-[HS]?c\s+\w+\s*|-[HS]?[lnpu]\s+[1-9]\d{3,}\s*|-[HS]?[a-z]\s+unlimited\s*)*$`)

// AreGenerous reports whether the options of a ulimit command leave kubelet room to start.
func AreGenerous(limits string) bool { return generousLimits().MatchString(limits) }

func (sh *Shell) ulimit(args []Value) Status {
	limits := join(args, " ")
	_, values := cutOptions(args)
	if limits.unknown || len(values) > 0 && !AreGenerous(limits.text) {
		return sh.GiveUp("a limit that may be too tight for kubelet")
	}
	return Unsure
}

// cutOptions returns the options as one text, and the other arguments.
func cutOptions(args []Value) (string, []string) {
	var options, operands []string
	for _, arg := range args {
		if strings.HasPrefix(arg.text, "-") {
			options = append(options, arg.text)
		} else {
			operands = append(operands, arg.text)
		}
	}
	return strings.Join(options, " "), operands
}

// each does something to every file, and fails if it fails for one.
func each(names []string, do func(name string) Status) Status {
	overall := Success
	for _, name := range names {
		if status := do(name); overall != Failure && status != Success {
			overall = status
		}
	}
	return overall
}

func (sh *Shell) remove(name string) Status {
	file := sh.Stat(name)
	if file.Kind == Directory {
		return sh.GiveUp("the removal of %s", name)
	}
	// The name may be a link, in which case the file behind it stays.
	if file.Kind != Absent {
		sh.record(file, Undecided)
	}
	return Success
}
