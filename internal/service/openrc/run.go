package openrc

import (
	"slices"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// run is one imagined "rc-service kubelet start". Its steps are those of sh/openrc-run.sh.in in OpenRC's sources.
// It ends with an unknown in the shell, with an obstacle, or else with the shell's launch.
type run struct {
	t  *target.Target
	s  spec.Spec
	sh *shell.Shell
	// obstacle says why the start is sure to fail.
	obstacle flags.Word
	// isLoaded reports whether all files were read to their ends, and isDaemon whether a daemon was started.
	isLoaded, isDaemon bool
	// depends holds the words after need and want.
	depends map[string][]flags.Word
	// textOfBoot calls readTextOfBoot once.
	textOfBoot func() trace.Scripts
}

// searchPath is the PATH that OpenRC gives to scripts, without the folder of its own helpers.
const searchPath = "/bin:/sbin:/usr/bin:/usr/sbin:/usr/local/bin:/usr/local/sbin"

func newRun(t *target.Target, s spec.Spec) *run {
	r := &run{t: t, s: s, depends: map[string][]flags.Word{}}
	r.textOfBoot = sync.OnceValue(r.readTextOfBoot)
	environment := map[string]flags.Word{
		"PATH":       {Text: searchPath},
		"RC_SERVICE": {Text: scriptPath},
		"RC_SVCNAME": {Text: target.Service},
		"SVCNAME":    {Text: target.Service},
	}
	config := shell.Config{Dir: "/", Environment: environment, Commands: r.commands()}
	config.Args = flags.Words(pos.Origin{}, "start")
	r.sh = trace.NewShell(t, s, trace.SystemShell, config)
	return r
}

func (r *run) setting(name string) flags.Word {
	word, _ := r.sh.Lookup(name)
	return word
}

func (r *run) isOver() bool { return r.obstacle.Text != "" || r.sh.Ended() }

// step does something that must succeed for the start to go on. Its name appears in messages.
func (r *run) step(name string, do func() shell.Status) {
	if r.isOver() {
		return
	}
	switch status := do(); {
	case r.sh.WhyUnknown.Text != "":
	case r.sh.Launch != nil && !r.isDaemon:
		r.sh.GiveUpAt(r.sh.Launch.At, "what %s does", r.sh.Launch.Argv[0].Text)
	case r.isDaemon && (status != shell.Success || r.sh.Ended()):
		r.sh.GiveUp("a command that may fail after kubelet has started")
	case status == shell.Failure:
		r.obstacle = r.sh.Fault
		r.obstacle.Text = name + " fails: " + r.obstacle.Text
	case r.sh.Ended():
		r.obstacle = flags.Word{Text: "the script exits before it starts kubelet", Origin: r.sh.At()}
	case status == shell.Unsure:
		r.sh.GiveUp("whether %s succeeds", name)
	}
}

var openrcRun = lazy.Regexp(`^#! ?(/usr)?/s?bin/openrc-run\s*\n`)

// load sources OpenRC's own settings, then the service's, and then the script.
func (r *run) load(script trace.Script, settings trace.Scripts) {
	// Debian's OpenRC runs a script with an LSB header in another way.
	if !openrcRun().MatchString(script.Text) || strings.Contains(script.Text, "### BEGIN INIT INFO") {
		r.sh.GiveUpAt(script.Origin, "an init script that is not written for openrc-run")
	}
	names := append([]string{"/etc/profile.env", "/etc/rc.conf"}, r.t.Glob("/etc/rc.conf.d/*.conf")...)
	for _, file := range settings {
		names = append(names, file.File)
	}
	for _, name := range append(names, scriptPath) {
		if r.t.Files.Exists(name) {
			r.step("loading "+name, func() shell.Status { return r.source(name) })
		}
	}
	r.isLoaded = !r.isOver()
}

func (r *run) source(name string) shell.Status {
	status := r.sh.Source(name)
	// An assignment takes the status of the $(...) in it.
	// Such a program is there to print a value, so we take it to work.
	if status == shell.Unsure && r.sh.EndedWithAssignment() {
		return shell.Success
	}
	return status
}

// start goes through the checks and the functions that make up a start.
func (r *run) start() {
	r.step("the script", r.checkUnderstood)
	r.step("required_dirs", func() shell.Status { return r.require("required_dirs", "-d") })
	r.step("required_files", r.requireFiles)
	r.step("depend", r.readDependencies)
	for _, function := range []string{"start_pre", "start", "start_post"} {
		r.step(function, func() shell.Status { return r.call(function) })
	}
	if !r.isOver() && !r.isDaemon {
		r.obstacle = flags.Word{Text: "the script starts no program", Origin: pos.Origin{File: scriptPath}}
	}
}

func (r *run) call(function string) shell.Status {
	if r.sh.Defines(function) {
		return r.sh.Eval(function, pos.Origin{File: scriptPath})
	}
	if function == "start" {
		return r.defaultStart(r.sh, nil)
	}
	return shell.Success
}

// requireFiles allows for Debian, whose openrc-run may leave this check out.
func (r *run) requireFiles() shell.Status {
	status := r.require("required_files", "-r")
	if status == shell.Failure && r.t.FindProgram("dpkg") != "" {
		return r.sh.GiveUpAt(r.setting("required_files").Origin, "whether Debian's OpenRC checks required_files")
	}
	return status
}

// require tests each path in a setting. OpenRC reads the setting with eval.
func (r *run) require(name, test string) shell.Status {
	return r.sh.Eval(`eval "`+requireCommand+" "+test+" $"+name+`"`, r.setting(name).Origin)
}

var (
	// internalFunctions are those of OpenRC's that a start calls, and that a script could replace.
	internalFunctions = strings.Fields(`command cgroup_add_service cgroup_set_limits cgroup2_set_limits default_start
		ebegin eend printf read service_set_value ssd_start supervise_start verify_boot yesno`)
	// unmodelledSettings can stop a start in ways that files do not show.
	unmodelledSettings = strings.Fields(`capabilities error_logger in_background_fake input_file no_new_privs notify
		opts output_logger rc_cgroup_memory rc_cgroup_pids rc_cgroup_settings ready secbits start_inactive stopgroup`)
)

// checkUnderstood gives up on a script that changes how the rest of openrc-run works.
func (r *run) checkUnderstood() shell.Status {
	script := pos.Origin{File: scriptPath}
	if r.sh.IsStrict() {
		return r.sh.GiveUpAt(script, "how OpenRC's own code fares under set -e or set -u")
	}
	for _, name := range internalFunctions {
		if r.sh.Defines(name) {
			return r.sh.GiveUpAt(script, "a function that replaces OpenRC's own %s", name)
		}
	}
	if path := r.setting("PATH"); path.Computed || !strings.Contains(path.Text, searchPath) {
		return r.sh.GiveUpAt(path.Origin, "a PATH that may lack OpenRC's own programs")
	}
	for _, name := range []string{"rc_ulimit", "RC_ULIMIT"} {
		if limits := r.setting(name); limits.Computed || !shell.AreGenerous(limits.Text) {
			return r.sh.GiveUpAt(limits.Origin, "the setting %s", name)
		}
	}
	for _, name := range []string{"extra_started_commands", "extra_stopped_commands"} {
		if commands := r.setting(name); slices.Contains(strings.Fields(commands.Text), "start") {
			return r.sh.GiveUpAt(commands.Origin, "the setting %s", name)
		}
	}
	return r.checkUnmodelled()
}

func (r *run) checkUnmodelled() shell.Status {
	for _, name := range unmodelledSettings {
		// Some of these count even when they are empty.
		if setting, isSet := r.sh.Lookup(name); isSet {
			return r.sh.GiveUpAt(setting.Origin, "the setting %s", name)
		}
	}
	return shell.Success
}
