package manager

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// Follow traces a command as far as can be done without running it: through
// kube-log-runner and our launcher, to kubelet or to a wrapper.
func (d *Definition) Follow(g *guest.Guest, s spec.Spec, program string, args []flags.Word) error {
	name := g.Files.Program(program)
	if !g.Files.IsAbs(program) {
		if found := g.FindProgram(name, s.InstallPath); found != "" {
			program = found
		}
	} else if program = g.Files.Path(program); !g.Files.Exists(program) && g.Files.Exists(g.Files.Executable(program)) {
		program = g.Files.Executable(program)
	}
	d.Program = program
	switch {
	case !g.Files.IsExecutable(program) && name == "kubelet":
		d.Args = args
		d.Fail(report.KubeletMissing.Errorf(d.Origin, "The service runs %s, but there is no such program.", program).
			Fixf("Put kubelet there, or set kubelet_path and %s.", Reinstall))
	case !g.Files.IsExecutable(program) && g.Files.IsAbs(program):
		d.Fail(report.ServiceBroken.Errorf(d.Origin, "The service runs %s, but there is no such program.", program).
			Fixf("Put it back, or %s.", Reinstall))
	case len(args) == 2 && args[0].Text == launcher.Command && g.Files.Contains(program, version.Signature):
		return d.followLauncher(g, s, args[1].Text)
	case name == "kube-log-runner":
		if command := afterLogRunnerFlags(args); len(command) > 0 {
			d.noteLogRunnerFile(args)
			return d.Follow(g, s, command[0].Text, command[1:])
		}
		fallthrough
	default:
		d.arrive(g, s, args)
	}
	return nil
}

// arrive ends the trace at d.Program.
func (d *Definition) arrive(g *guest.Guest, s spec.Spec, args []flags.Word) {
	isKubelet := g.Files.Program(d.Program) == "kubelet" || s.KubeletPath != "" && g.Files.Same(d.Program, s.KubeletPath)
	if isKubelet && !IsWrapper(g, d.Program) {
		d.Reach, d.Args, d.Kubelets = Kubelet, args, []string{d.Program}
		return
	}
	command := append(flags.Words(d.Origin, d.Program), args...)
	scripts := ReadScripts(g, flags.Texts(command)...)
	for _, word := range command {
		scripts = append(scripts, Script{word.Origin, word.Text})
	}
	d.Wrap(g, scripts)
	d.Kubelets = append(d.Kubelets, kubeletsNamedIn(g, d.Program)...)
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
	d.Reach, d.Args, d.Kubelets = Wrapper, scripts.Flags(), scripts.Kubelets(g, d.Program)
	d.NoteJoinFiles(g, scripts)
	for _, script := range scripts {
		if g.Files.IsAbs(script.File) {
			d.Inputs = append(d.Inputs, script.File)
		}
	}
}

func afterLogRunnerFlags(args []flags.Word) []flags.Word {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		name := strings.TrimLeft(args[0].Text, "-")
		if takesNext := slices.Contains([]string{"log-file", "log-file-size", "log-file-age", "flush-interval"}, name); takesNext && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func (d *Definition) noteLogRunnerFile(args []flags.Word) {
	for _, arg := range args[:len(args)-len(afterLogRunnerFlags(args))] {
		if log, ok := strings.CutPrefix(strings.TrimLeft(arg.Text, "-"), "log-file="); ok {
			d.Logs = append(d.Logs, log)
		}
	}
}
