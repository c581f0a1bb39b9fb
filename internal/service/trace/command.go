package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Follow traces a command as far as can be done without running it. It goes through kube-log-runner,
// our launcher and simple scripts, and ends at kubelet or at a wrapper.
func (d *Definition) Follow(t *target.Target, s spec.Spec, program string, args []flags.Word) error {
	name := t.Files.Program(program)
	program = locate(t, s, program)
	d.Program = program
	d.Chain = append(d.Chain, program)
	command, logs := readLogRunnerFlags(args)
	const missing = "The service runs %s, but there is no such program."
	switch {
	case !t.Files.IsExecutable(program) && name == "kubelet":
		d.Args = args
		d.Fail(kubeletMissing(t, d.Origin, "service", program))
	case !t.Files.IsExecutable(program) && t.Files.IsAbs(program):
		d.Fail(finding.ServiceBroken.At(d.Origin, missing, program).Lacking(finding.File(program)).
			Fixf("Put it back, or %s.", Reinstall))
	case len(args) == 2 && args[0].Text == launcher.Command && isOurProgram(t, program):
		return d.followLauncher(t, s, args[1].Text)
	case name == "kube-log-runner" && len(command) > 0:
		d.IsChild = true
		d.Logs = append(d.Logs, logs...)
		return d.Follow(t, s, command[0].Text, command[1:])
	default:
		d.arrive(t, s, args)
	}
	return nil
}

// locate returns the file that a command names. A bare name that is nowhere to be found is returned as it is.
func locate(t *target.Target, s spec.Spec, program string) string {
	if !t.Files.IsAbs(program) {
		if found := t.FindProgram(t.Files.Program(program), s.InstallPath); found != "" {
			return found
		}
		return program
	}
	program = t.Files.Path(program)
	if withSuffix := t.Files.Executable(program); !t.Files.Exists(program) && t.Files.Exists(withSuffix) {
		return withSuffix
	}
	return program
}

// arrive ends the trace at d.Program, unless that is a script which can be followed further.
func (d *Definition) arrive(t *target.Target, s spec.Spec, args []flags.Word) {
	if d.isAtKubelet(t, s) {
		d.Reach = Kubelet
		d.Args = args
		d.Kubelets = []string{d.Program}
		d.checkLauncherLimits(t)
	} else if !d.followScript(t, s, args) {
		d.wrapCommand(t, args)
	}
}

func (d *Definition) isAtKubelet(t *target.Target, s spec.Spec) bool {
	name := t.Files.Program(d.Program)
	isNamed := name == "kubelet" || d.ScriptDepth > 0 && movedKubelet().MatchString(name)
	isGiven := s.KubeletPath != "" && t.Files.Same(d.Program, s.KubeletPath)
	return (isNamed || isGiven) && !IsWrapper(t, d.Program)
}

// addEnvironment adds the variables that the launcher sets. It copies the map, which the manager still uses.
func (d *Definition) addEnvironment(variables map[string]string, origin pos.Origin) {
	environment := map[string]flags.Word{}
	maps.Copy(environment, d.Environment)
	for name, value := range variables {
		environment[name] = flags.Word{Text: value, Origin: origin}
	}
	d.Environment = environment
}

// checkLauncherLimits fails a start in which the launcher builds a command line that Linux refuses.
func (d *Definition) checkLauncherLimits(t *target.Target) {
	if !d.Launcher || !t.OS.UsesExecve {
		return
	}
	argv := append(flags.Words(d.Origin, d.Program), d.Args...)
	if err := shell.CheckExecLimits(argv, d.Environment); err != nil {
		d.Fail(finding.ServiceBroken.At(d.Origin, "The launcher cannot start kubelet, because %v.", err).
			Fixf("Shorten it, or move settings to kubelet's configuration file."))
	}
}

// wrapCommand records that d.Program is a wrapper which we cannot see through.
func (d *Definition) wrapCommand(t *target.Target, args []flags.Word) {
	command := append(flags.Words(d.Origin, d.Program), args...)
	scripts := ReadScripts(t, flags.Texts(command)...)
	for _, word := range command {
		scripts = append(scripts, Script{word.Origin, word.Text})
	}
	d.Wrap(t, scripts)
	if isCompiled(t, d.Program) && len(d.Kubelets) == 0 {
		d.Kubelets = largerKubelets(t, d.Program)
	}
}

// NoteJoinFiles records which of kubeadm's other files the scripts name.
func (d *Definition) NoteJoinFiles(t *target.Target, scripts Scripts) {
	for _, name := range target.JoinFiles {
		if _, mentioned := scripts.Mention(t.Files.Base(name)); mentioned && !slices.Contains(d.JoinFiles, name) {
			d.JoinFiles = append(d.JoinFiles, name)
		}
	}
}

// Wrap records that the scripts stand between the manager and kubelet.
func (d *Definition) Wrap(t *target.Target, scripts Scripts) {
	d.Reach = Wrapper
	d.Args = scripts.Flags()
	d.Kubelets = scripts.Kubelets(t, d.Program)
	d.NoteJoinFiles(t, scripts)
	for _, script := range scripts {
		if t.Files.IsAbs(script.File) && !slices.Contains(d.Inputs, script.File) {
			d.Inputs = append(d.Inputs, script.File)
		}
	}
}

// readLogRunnerFlags returns the command that kube-log-runner is told to run, and the log that it writes.
func readLogRunnerFlags(args []flags.Word) (command []flags.Word, logs []string) {
	takeValues := []string{"log-file", "log-file-size", "log-file-age", "flush-interval"}
	for ; len(args) > 0 && strings.HasPrefix(args[0].Text, "-"); args = args[1:] {
		flag := strings.TrimLeft(args[0].Text, "-")
		if slices.Contains(takeValues, flag) && len(args) > 1 {
			flag, args = flag+"="+args[1].Text, args[1:]
		}
		if log, isLog := strings.CutPrefix(flag, "log-file="); isLog {
			logs = append(logs, log)
		}
	}
	return args, logs
}

// kubeletMissing explains why the service or the launcher cannot run its kubelet.
func kubeletMissing(t *target.Target, at pos.Origin, runner, program string) finding.Finding {
	if info, err := t.Files.Stat(program); err == nil && info.Mode.IsRegular() {
		return finding.KubeletMissing.At(at, "The %s runs %s, which is not executable.", runner, program).
			Fixf("Run chmod +x on it.")
	}
	return finding.KubeletMissing.At(at, "The %s runs %s, but there is no such program.", runner, program).
		Lacking(finding.File(program), finding.Program("kubelet")).
		Fixf("Put kubelet there, or set kubelet_path and %s.", Reinstall)
}
