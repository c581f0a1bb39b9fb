package systemd

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Resolve works out from the files what systemd would do at kubelet's next start.
func (m Manager) Resolve(t *target.Target, s spec.Spec) (trace.Definition, error) {
	l, err := load(t)
	if err != nil || l.Fragment == "" {
		return trace.Missing(m.Name()), err
	}
	d := trace.Definition{Manager: m.Name(), Exists: true, Origin: pos.Origin{File: l.Fragment}}
	if l.Masked {
		d.Fail(finding.ServiceMasked.At(d.Origin, "The unit is masked, so nothing can start it.").
			Fixf("Run systemctl unmask kubelet, or %s.", trace.Reinstall))
		return d, nil
	}
	d.Inputs = slices.Concat([]string{l.Fragment}, l.DropIns, l.environment.Files)

	command := l.command(t)
	if command.Program != "" {
		d.Origin = command.Origin
		d.Cause = l.blame(t, s, command)
		d.Environment = l.environment.Values
		d.Passed = command.Args(l.environment)
		if err := d.Follow(t, s, programPath(t, command), d.Passed); err != nil {
			return d, err
		}
	}

	start := checkStart(t, s, l, d)
	start.noteJoinFiles(&d)
	for _, step := range start.steps {
		if step.isDependency {
			d.Dependencies = append(d.Dependencies, step.scripts...)
		} else {
			d.Hooks = append(d.Hooks, step.scripts...)
		}
	}
	for _, later := range l.LaterCommands {
		if later.Key != "ExecReload" {
			d.LaterHooks = append(d.LaterHooks, newStep(t, later, false).scripts...)
		}
	}
	start.blameStep(&d)
	start.doubtScript(&d)
	reachesKubelet := d.Reach == trace.Kubelet
	if d.Reach == trace.Kubelet && len(start.doubts) > 0 {
		d.Reach = trace.Wrapper
		d.Origin = start.doubts[0].Origin
		d.Doubt = start.doubts[0].Text
	}
	for _, obstacle := range start.obstacles {
		d.Fail(obstacle)
	}
	start.checkType(&d, reachesKubelet)
	start.checkLaterHooks(&d)

	d.Note(l.policyFindings(s)...)
	if d.Reach == trace.Kubelet {
		d.Note(l.lostExtraArgs(d)...)
		d.Note(l.unreadExtraArgsFiles(t)...)
		d.Note(l.unusedVariables(t, s, d, start.steps)...)
		d.Note(l.maskedEdits(t, d)...)
	}
	d.Note(l.misreadFiles(t, s)...)
	d.Note(l.ignoredLines()...)
	d.Note(l.volatileWiring(t, s)...)
	d.Note(start.volatileEnvironment()...)
	return d, nil
}
