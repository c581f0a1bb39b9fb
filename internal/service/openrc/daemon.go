package openrc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/accounts"
)

// OpenRC starts a daemon through one of these two programs.
const (
	startStopDaemon = "start-stop-daemon"
	superviseDaemon = "supervise-daemon"
)

// defaultStart stands for the start function of a script that has none. Like OpenRC's, it builds a command line from
// the settings and passes it through eval, so the shell reads command_args a second time.
func (r *run) defaultStart(sh *shell.Shell, _ []flags.Word) shell.Status {
	command := r.setting("command")
	supervisor := r.setting("supervisor")
	switch {
	case r.checkUnmodelled() != shell.Success:
		return shell.Unsure
	case supervisor.Computed || supervisor.Text != "" && supervisor.Text != superviseDaemon:
		return sh.GiveUpAt(supervisor.Origin, "the supervisor %q", supervisor.Text)
	case command.Text == "":
		return r.failAt(pos.Origin{File: scriptPath}, "command is not set")
	}
	line := passed("directory", "chdir") + passed("chroot", "chroot") + passed("pidfile", "pidfile") +
		passedIfSet("output_log", "stdout") + passedIfSet("error_log", "stderr") +
		passedIfSet("command_user", "user") + passedIfSet("umask", "umask")
	if supervisor.Text == superviseDaemon {
		for name := range strings.FieldsSeq(
			"retry respawn_delay respawn_max respawn_period healthcheck_delay healthcheck_timer") {
			line += passed(name, strings.ReplaceAll(name, "_", "-"))
		}
		line += " ${supervise_daemon_args:-$start_stop_daemon_args} $command -- $command_args $command_args_foreground"
		return sh.Eval("eval "+superviseDaemon+" $RC_SVCNAME --start"+line, command.Origin)
	}
	if background := yesno(sh, []flags.Word{r.setting("command_background")}); background == shell.Success {
		if r.setting("pidfile").Text == "" || r.setting("command_args_background").Text != "" {
			at := r.setting("command_background").Origin
			return r.failAt(at, "command_background needs a pidfile, and no command_args_background")
		}
		line += " --background --make-pidfile"
	}
	line += passed("procname", "name") + " $start_stop_daemon_args -- $command_args $command_args_background"
	return sh.Eval("eval "+startStopDaemon+" --start --exec $command"+line, command.Origin)
}

// passed is the shell code that turns a setting into an option, unless the setting is empty.
func passed(setting, option string) string {
	return fmt.Sprintf(" ${%s:+--%s} $%[1]s", setting, option)
}

// passedIfSet is passed for the settings that OpenRC turns into an option even when they are empty.
// The option then takes the next word for its value.
func passedIfSet(setting, option string) string {
	return fmt.Sprintf(" ${%s+--%s} $%[1]s", setting, option)
}

func (r *run) failAt(at pos.Origin, reason string) shell.Status {
	r.sh.Fault = flags.Word{Text: reason, Origin: at}
	return shell.Failure
}

// daemonOptions lists the options of each program that we understand.
var daemonOptions = map[string]optionTable{
	startStopDaemon: {
		"S": "start", "d": "chdir=", "r": "chroot=", "p": "pidfile=", "1": "stdout=", "2": "stderr=", "u": "user=",
		"g": "group=", "k": "umask=", "N": "nicelevel=", "q": "quiet",
		"x": "exec=", "b": "background", "m": "make-pidfile", "n": "name=", "w": "wait=",
	},
	superviseDaemon: {
		"S": "start", "d": "chdir=", "r": "chroot=", "p": "pidfile=", "1": "stdout=", "2": "stderr=", "u": "user=",
		"g": "group=", "k": "umask=", "N": "nicelevel=", "q": "quiet",
		"R": "retry=", "D": "respawn-delay=", "m": "respawn-max=", "P": "respawn-period=",
		"a": "healthcheck-timer=", "A": "healthcheck-delay=",
	},
}

// notInDebian lists the options that dpkg's start-stop-daemon lacks. On Debian it replaces OpenRC's.
var notInDebian = []string{"stderr", "stdout", "wait"}

func (r *run) daemonCommand(program string) shell.Command {
	return func(sh *shell.Shell, args []flags.Word) shell.Status {
		if computed := slices.IndexFunc(args, isComputed); computed >= 0 {
			word := args[computed]
			return sh.GiveUpAt(word.Origin, "%s, a value that only the booted machine knows", word.Text)
		}
		options, argv, understood := daemonOptions[program].parse(args)
		argv = daemonArgv(program, options, argv)
		if !understood || len(argv) == 0 {
			return sh.GiveUp("options of %s that we do not follow", program)
		}
		for _, name := range slices.Sorted(maps.Keys(options)) {
			value := options[name]
			if program == startStopDaemon && slices.Contains(notInDebian, name) && r.t.FindProgram("dpkg") != "" {
				return sh.GiveUpAt(value.Origin, "whether Debian's %s has --%s", program, name)
			}
			switch r.checkOption(name, value.Text) {
			case shell.Failure:
				return r.failAt(value.Origin, sh.Fault.Text)
			case shell.Unsure:
				return sh.GiveUpAt(value.Origin, "how %s takes --%s %q", program, name, value.Text)
			}
		}
		status := sh.Start(argv)
		r.isDaemon = status == shell.Success
		return status
	}
}

// daemonArgv returns the command that the program would start in the background, or nil if it would do something else.
func daemonArgv(program string, options map[string]flags.Word, operands []flags.Word) []flags.Word {
	_, starts := options["start"]
	_, detaches := options["background"]
	executable, hasExecutable := options["exec"]
	switch {
	case !starts:
		return nil
	case program == startStopDaemon && detaches && hasExecutable:
		return append([]flags.Word{executable}, operands...)
	case program == superviseDaemon && len(operands) > 0 && operands[0].Text == target.Service:
		return operands[1:]
	}
	return nil
}

var (
	number   = lazy.Regexp(`^[0-9]{1,6}$`)
	positive = lazy.Regexp(`^[1-9][0-9]{0,5}$`)
	// optionFormats holds values that every version of OpenRC accepts.
	optionFormats = map[string]lazy.Pattern{
		"healthcheck-delay": positive,
		"healthcheck-timer": positive,
		"nicelevel":         lazy.Regexp(`^-?1?[0-9]$`),
		"respawn-delay":     positive,
		"respawn-max":       number,
		"respawn-period":    positive,
		"retry":             lazy.Regexp(`^(\d+|(SIG)?(TERM|KILL|INT|QUIT|HUP)/\d+(/(SIG)?(TERM|KILL)/\d+)*)$`),
		"umask":             lazy.Regexp(`^0?[0-7]{1,3}$`),
		"wait":              number,
	}
)

// checkOption says whether the daemon can start with an option's value.
func (r *run) checkOption(name, value string) shell.Status {
	if format := optionFormats[name]; format != nil && !format().MatchString(value) {
		return shell.Unsure
	}
	switch name {
	case "chdir", "chroot":
		return r.checkFolder(name, value)
	case "pidfile", "stdout", "stderr":
		if !strings.HasPrefix(value, "/") {
			return shell.Unsure
		}
		return r.sh.Create(value, shell.Regular)
	case "group":
		return r.findEntry(accounts.Groups, value)
	case "user":
		status := r.findAccount(value)
		// Another user than root may be unable to open the log, the launcher's settings or kubelet itself.
		if user, _, _ := strings.Cut(value, ":"); status == shell.Success && !accounts.IsRoot(user) {
			return shell.Unsure
		}
		return status
	}
	return shell.Success
}

func (r *run) checkFolder(option, name string) shell.Status {
	folder := r.sh.Stat(name)
	switch {
	case folder.Kind == shell.Undecided || !strings.HasPrefix(name, "/"):
		return shell.Unsure
	case folder.Kind != shell.Directory:
		return r.sh.Fail("the folder %q does not exist", name)
	case option == "chroot" && folder.Path != "/":
		return shell.Unsure
	}
	return shell.Success
}
