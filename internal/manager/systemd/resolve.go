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
	steps := l.stepsBefore(g, command)
	if command.Program != "" {
		d.Origin, d.Cause = command.Origin, l.blame(g, s, command)
		if err := l.follow(g, s, &d, command, steps); err != nil {
			return d, err
		}
	}
	for _, obstacle := range l.obstacles(g, steps) {
		d.Fail(obstacle)
	}
	d.Note(l.policyFindings(s)...)
	d.Note(l.extraArgsFindings(g, d)...)
	d.Note(l.maskedEdits(g, d)...)
	d.Note(l.misreadFiles(g, s)...)
	if _, file := l.withoutVolatileWiring(g, s); file != "" {
		d.Note(report.WiringVolatile.Warnf(flags.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
			Fixf("Move it to %s, or %s.", unit.AdminDir, manager.Reinstall))
	}
	return d, nil
}

func (l loaded) follow(g *guest.Guest, s spec.Spec, d *manager.Definition, command unit.Command, steps []step) error {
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
	if err := d.Follow(g, s, program, command.Args(l.environment)); err != nil {
		return err
	}
	for _, step := range steps {
		if !step.isDependency {
			d.NoteJoinFiles(g, step.scripts)
		}
	}
	for _, condition := range l.conditions() {
		d.NoteJoinFiles(g, manager.Scripts{{Text: condition.Text}})
	}
	if d.Reach != manager.Kubelet {
		return nil
	}
	if doubt := l.unpredictable(g, s, d.Program, steps); doubt.Text != "" {
		d.Reach, d.Origin, d.Doubt = manager.Wrapper, doubt.Origin, doubt.Text
	}
	return nil
}

// obstacles lists what stops systemd before it runs the command.
func (l loaded) obstacles(g *guest.Guest, steps []step) []report.Finding {
	var found []report.Finding
	if fault := l.Fault; fault.Text != "" {
		found = append(found, report.ServiceBroken.Errorf(fault.Origin, "systemd refuses to load the unit: %s.", fault.Text).
			Fixf("Correct that line, or %s.", manager.Reinstall))
	}
	if fault := l.environment.Fault; fault.Text != "" && !isWrittenBy(steps, l.environment.FaultFile) {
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
