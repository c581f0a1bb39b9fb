package systemd

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// Resolve works out from the files what systemd would do at kubelet's next start.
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
		d.Origin = command.Origin
		d.Cause = l.blame(g, s, command)
		d.Environment = l.environment.Values
		if err := d.Follow(g, s, programPath(g, command), command.Args(l.environment)); err != nil {
			return d, err
		}
	}

	start := checkStart(g, s, l, d.Program)
	start.noteJoinFiles(&d)
	for _, step := range start.steps {
		d.Hooks = append(d.Hooks, step.scripts...)
	}
	l.doubtScript(&d, start.steps)
	if d.Reach == manager.Kubelet && len(start.doubts) > 0 {
		d.Reach = manager.Wrapper
		d.Origin = start.doubts[0].Origin
		d.Doubt = start.doubts[0].Text
	}
	for _, obstacle := range start.obstacles {
		d.Fail(obstacle)
	}

	d.Note(l.policyFindings(s)...)
	if d.Reach == manager.Kubelet {
		d.Note(l.lostExtraArgs(d)...)
		d.Note(l.unreadExtraArgsFiles(g)...)
		d.Note(l.unusedVariables(g, s, d, start.steps)...)
		d.Note(l.maskedEdits(g, d)...)
	}
	d.Note(l.misreadFiles(g, s)...)
	d.Note(l.ignoredLines()...)
	d.Note(l.volatileWiring(g, s)...)
	return d, nil
}
