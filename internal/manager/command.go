package manager

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// Follow traces a command as far as can be done without running it. It goes through kube-log-runner,
// our launcher and simple shell scripts, and ends at kubelet or at a wrapper.
func (d *Definition) Follow(g *guest.Guest, s spec.Spec, program string, args []flags.Word) error {
	name := g.Files.Program(program)
	program = locate(g, s, program)
	d.Program = program
	const missing = "The service runs %s, but there is no such program."
	switch {
	case !g.Files.IsExecutable(program) && name == "kubelet":
		d.Args = args
		d.Fail(report.KubeletMissing.Errorf(d.Origin, missing, program).
			Fixf("Put kubelet there, or set kubelet_path and %s.", Reinstall))
	case !g.Files.IsExecutable(program) && g.Files.IsAbs(program):
		d.Fail(report.ServiceBroken.Errorf(d.Origin, missing, program).Fixf("Put it back, or %s.", Reinstall))
	case len(args) == 2 && args[0].Text == launcher.Command && g.Files.Contains(program, version.Signature):
		return d.followLauncher(g, s, args[1].Text)
	case name == "kube-log-runner" && len(afterLogRunnerFlags(args)) > 0:
		command := afterLogRunnerFlags(args)
		d.noteLogRunnerFile(args[:len(args)-len(command)])
		return d.Follow(g, s, command[0].Text, command[1:])
	default:
		d.arrive(g, s, args)
	}
	return nil
}

// locate returns the file that a command names. A bare name that is nowhere to be found is returned as it is.
func locate(g *guest.Guest, s spec.Spec, program string) string {
	if !g.Files.IsAbs(program) {
		if found := g.FindProgram(g.Files.Program(program), s.InstallPath); found != "" {
			return found
		}
		return program
	}
	program = g.Files.Path(program)
	if withSuffix := g.Files.Executable(program); !g.Files.Exists(program) && g.Files.Exists(withSuffix) {
		return withSuffix
	}
	return program
}

// arrive ends the trace at d.Program, unless that is a script which can be followed further.
func (d *Definition) arrive(g *guest.Guest, s spec.Spec, args []flags.Word) {
	if d.isAtKubelet(g, s) {
		d.Reach = Kubelet
		d.Args = args
		d.Kubelets = []string{d.Program}
		d.checkLauncherLimits(g)
	} else if !d.followScript(g, s, args) {
		d.wrapCommand(g, args)
	}
}

func (d *Definition) isAtKubelet(g *guest.Guest, s spec.Spec) bool {
	name := g.Files.Program(d.Program)
	isNamed := name == "kubelet" || d.ScriptDepth > 0 && movedKubelet.MatchString(name)
	isGiven := s.KubeletPath != "" && g.Files.Same(d.Program, s.KubeletPath)
	return (isNamed || isGiven) && !IsWrapper(g, d.Program)
}

// addEnvironment adds the variables that the launcher sets. It copies the map, which the manager still uses.
func (d *Definition) addEnvironment(variables map[string]string, origin flags.Origin) {
	environment := map[string]flags.Word{}
	maps.Copy(environment, d.Environment)
	for name, value := range variables {
		environment[name] = flags.Word{Text: value, Origin: origin}
	}
	d.Environment = environment
}

// checkLauncherLimits fails a start in which the launcher builds a command line that Linux refuses.
func (d *Definition) checkLauncherLimits(g *guest.Guest) {
	if !d.Launcher || g.Files.IsWindows() {
		return
	}
	argv := append(flags.Words(d.Origin, d.Program), d.Args...)
	if err := shell.CheckExecLimits(argv, d.Environment); err != nil {
		d.Fail(report.ServiceBroken.Errorf(d.Origin, "The launcher cannot start kubelet, because %v.", err).
			Fixf("Shorten it, or move settings to kubelet's configuration file."))
	}
}

// wrapCommand records that d.Program is a wrapper which we cannot see through.
func (d *Definition) wrapCommand(g *guest.Guest, args []flags.Word) {
	command := append(flags.Words(d.Origin, d.Program), args...)
	scripts := ReadScripts(g, flags.Texts(command)...)
	for _, word := range command {
		scripts = append(scripts, Script{word.Origin, word.Text})
	}
	d.Wrap(g, scripts)
	if isCompiled(g, d.Program) && len(d.Kubelets) == 0 {
		d.Kubelets = largerKubelets(g, d.Program)
	}
}

// NoteJoinFiles records which of kubeadm's other files the scripts name.
func (d *Definition) NoteJoinFiles(g *guest.Guest, scripts Scripts) {
	for _, name := range guest.JoinFiles {
		if _, mentioned := scripts.Mention(g.Files.Base(name)); mentioned && !slices.Contains(d.JoinFiles, name) {
			d.JoinFiles = append(d.JoinFiles, name)
		}
	}
}

// Wrap records that the scripts stand between the manager and kubelet.
func (d *Definition) Wrap(g *guest.Guest, scripts Scripts) {
	d.Reach = Wrapper
	d.Args = scripts.Flags()
	d.Kubelets = scripts.Kubelets(g, d.Program)
	d.NoteJoinFiles(g, scripts)
	for _, script := range scripts {
		if g.Files.IsAbs(script.File) && !slices.Contains(d.Inputs, script.File) {
			d.Inputs = append(d.Inputs, script.File)
		}
	}
}

// afterLogRunnerFlags returns the command that kube-log-runner is told to run.
func afterLogRunnerFlags(args []flags.Word) []flags.Word {
	takeValues := []string{"log-file", "log-file-size", "log-file-age", "flush-interval"}
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		if slices.Contains(takeValues, strings.TrimLeft(args[0].Text, "-")) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func (d *Definition) noteLogRunnerFile(runnerFlags []flags.Word) {
	for _, flag := range runnerFlags {
		if log, isLog := strings.CutPrefix(strings.TrimLeft(flag.Text, "-"), "log-file="); isLog {
			d.Logs = append(d.Logs, log)
		}
	}
}
