package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

func (m Manager) Resolve(g *guest.Guest, s spec.Spec) (manager.Definition, error) {
	l, err := load(g)
	if err != nil || l.Fragment == "" {
		return manager.Missing(m.Name()), err
	}
	d := manager.Definition{Manager: m.Name(), Exists: true, Origin: flags.Origin{File: l.Fragment}}
	if l.Masked {
		d.Fail(report.ServiceMasked.Errorf(d.Origin, "The unit is masked, so nothing can start it.").
			Fixf("Run systemctl unmask kubelet, or %s.", manager.Reinstall))
		return d, nil
	}
	d.Inputs = slices.Concat([]string{l.Fragment}, l.DropIns, l.environment.Files)
	command := l.command(g)
	if command.Program != "" {
		d.Origin, d.Cause = command.Origin, l.blame(g, s, command)
		if err := l.follow(g, s, &d, command); err != nil {
			return d, err
		}
	}
	for _, obstacle := range l.obstacles(g) {
		d.Fail(obstacle)
	}
	d.Note(l.policyFindings(s)...)
	d.Note(l.extraArgsFindings(g, d)...)
	return d, nil
}

func (l loaded) follow(g *guest.Guest, s spec.Spec, d *manager.Definition, command unit.Command) error {
	program := command.Program
	if !path.IsAbs(program) {
		// systemd has a search path of its own.
		program = path.Join("/usr/bin", program)
		for _, dir := range slices.Backward([]string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
			if candidate := path.Join(dir, command.Program); g.Files.IsExecutable(candidate) {
				program = candidate
			}
		}
	}
	if err := d.Follow(g, s, program, command.Args(l.environment)); err != nil || d.Reach != manager.Kubelet {
		return err
	}
	if origin, found := l.unpredictable(g, s, command); found {
		d.Reach, d.Origin = manager.Wrapper, origin
	}
	return nil
}

// unpredictable finds a setting that could change what kubelet gets in ways that files do not show.
func (l loaded) unpredictable(g *guest.Guest, s spec.Spec, command unit.Command) (flags.Origin, bool) {
	if strings.Contains(command.Prefixes, "|") {
		return command.Origin, true
	}
	for _, key := range []string{"RootDirectory", "RootImage"} {
		if setting := l.Settings[key]; setting.Text != "" {
			return setting.Origin, true
		}
	}
	if at := slices.IndexFunc(l.EnvironmentFiles, func(file unit.EnvironmentFile) bool { return file.Computed }); at >= 0 {
		return l.EnvironmentFiles[at].Origin, true
	}
	for _, hook := range slices.Concat(l.Hooks, l.Commands) {
		words := flags.Texts(hook.Words)
		if hook.Origin == command.Origin && hook.Program == command.Program {
			break
		}
		scripts := append(manager.ReadScripts(g, words...), manager.Script{Origin: hook.Origin, Text: strings.Join(words, " ")})
		for _, needle := range []string{path.Base(s.FlagsFile), path.Dir(s.FlagsFile) + "/*", flags.Variable} {
			if _, mentioned := scripts.Mention(needle); mentioned || hook.Key == "ExecCondition" {
				return hook.Origin, true
			}
		}
	}
	if dir := l.Settings["WorkingDirectory"]; path.IsAbs(dir.Text) && !g.Files.Exists(dir.Text) {
		return dir.Origin, true
	}
	return l.unmetCondition(g, s)
}

// unmetCondition finds a condition that only the booted node can decide. Even a
// path that is missing now may be created at boot.
func (l loaded) unmetCondition(g *guest.Guest, s spec.Spec) (flags.Origin, bool) {
	atJoin := []string{s.FlagsFile, guest.ConfigFile, guest.Kubeconfig, guest.BootstrapKubeconfig}
	for _, condition := range slices.Concat(l.Lists["Condition"], l.Lists["Assert"]) {
		test, operand, _ := strings.Cut(condition.Text, "=")
		name, negated := strings.CutPrefix(strings.TrimPrefix(operand, "|"), "!")
		if exists := g.Files.Exists(name) || slices.Contains(atJoin, name); test != "PathExists" || exists == negated {
			return condition.Origin, true
		}
	}
	return flags.Origin{}, false
}

// obstacles lists what stops systemd before it runs the command.
func (l loaded) obstacles(g *guest.Guest) []report.Finding {
	var found []report.Finding
	if fault := l.Fault; fault.Text != "" {
		found = append(found, report.ServiceBroken.Errorf(fault.Origin, "systemd refuses to load the unit: %s.", fault.Text).
			Fixf("Correct that line, or %s.", manager.Reinstall))
	}
	if fault := l.environment.Fault; fault.Text != "" {
		found = append(found, report.ServiceBroken.Errorf(fault.Origin, "The start fails, because %s.", fault.Text).
			Fixf(`Correct the file, or make it optional with a "-" before its path.`))
	}
	if setting := l.Settings["RefuseManualStart"]; isTrue(setting.Text) {
		found = append(found, report.ServiceBroken.Errorf(setting.Origin, "systemd will not let kubeadm restart the unit.").Fixf("Remove RefuseManualStart=."))
	}
	for _, hook := range l.Hooks {
		if path.IsAbs(hook.Program) && !strings.Contains(hook.Prefixes, "-") && !g.Files.IsExecutable(hook.Program) {
			found = append(found, report.ServiceBroken.Errorf(hook.Origin, "The start fails, because %s must run first and there is no such program.", hook.Program).
				Fixf("Install it, or remove the line."))
		}
	}
	for _, needed := range slices.Concat(l.Lists["Requires"], l.Lists["BindsTo"], l.Lists["Requisite"]) {
		if !l.index.Usable(needed.Text) {
			found = append(found, report.RuntimeMissing.Errorf(needed.Origin, "The unit requires %s, which is missing or masked, so it cannot start.", needed.Text).
				Fixf("Install or unmask %s, or correct the name.", needed.Text))
		}
	}
	return found
}

func isTrue(setting string) bool {
	value, _ := text.Bool(setting)
	return value
}

func (l loaded) policyFindings(s spec.Spec) []report.Finding {
	var found []report.Finding
	at := flags.Origin{File: l.Fragment}
	if s.StartAtBoot && !l.enabled() {
		found = append(found, report.ServiceDisabled.Warnf(at, "The unit is not enabled, so kubelet stays down after a reboot.").Fixf("Run systemctl enable kubelet."))
	}
	if !l.restarts() {
		found = append(found, report.NoRestartPolicy.Warnf(at, "Nothing restarts kubelet when it fails.").Fixf("Set Restart=always under [Service]."))
	}
	for _, wanted := range l.Lists["Wants"] {
		if wanted.Text == runtimeUnit(s) && !l.index.Usable(wanted.Text) {
			found = append(found, report.RuntimeMissing.Warnf(wanted.Origin, "The unit starts after %s, which is missing or masked.", wanted.Text).
				Fixf("Install the container runtime, or set runtime_service to its name."))
		}
	}
	return found
}

// enabled ignores links under /run, which do not outlast a reboot.
func (l loaded) enabled() bool {
	return slices.ContainsFunc(l.index.Links(unitName), func(link string) bool { return !strings.HasPrefix(link, "/run/") })
}

func runtimeUnit(s spec.Spec) string {
	if name := s.Runtime(); name == "" || strings.HasSuffix(name, ".socket") {
		return name
	}
	return strings.TrimSuffix(s.Runtime(), ".service") + ".service"
}

func (l loaded) extraArgsFindings(g *guest.Guest, d manager.Definition) []report.Finding {
	var found []report.Finding
	history := l.environment.History[extraArgsVariable]
	for i, assigned := range history {
		meant := unit.SplitVariable(assigned.Text)
		if d.Reach != manager.Kubelet || len(flags.Missing(meant, flags.Texts(d.Args))) == 0 {
			continue
		}
		if winner := history[len(history)-1]; i < len(history)-1 {
			found = append(found, report.ExtraArgsMasked.Warnf(winner.Origin, "This %s= replaces the one at %s, so kubelet never gets %s.",
				extraArgsVariable, assigned.Origin, report.Show(meant...)).Fixf("Move those arguments to this line, or delete it."))
		} else {
			found = append(found, report.ExtraArgsUnread.Warnf(assigned.Origin, "The command at %s does not pass on $%s, so kubelet never gets %s.",
				d.Origin, extraArgsVariable, report.Show(meant...)).Fixf("Add $%s to the end of that ExecStart=.", extraArgsVariable))
		}
	}
	for _, name := range extraArgsFiles {
		content, _ := g.Files.ReadFile(name)
		line := findExtraArgs(string(content), l.index.Release)
		if strings.TrimSpace(line.Value) != "" && !l.reads(g, name) && d.Reach == manager.Kubelet {
			found = append(found, report.ExtraArgsUnread.Warnf(flags.Origin{File: name, Line: line.Line}, "The unit never reads this file, so kubelet never gets %s.", line.Value).
				Fixf("Move the arguments to the file that the unit reads, or add EnvironmentFile=-%s in a drop-in.", name))
		}
	}
	return found
}
