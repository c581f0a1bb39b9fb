// Package wiring follows kubeadm's flags through the kubelet unit, and says where they are lost.
package wiring

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/preflight"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// loaded is the kubelet unit, with this package's questions about it.
type loaded struct{ unit.Kubelet }

// Resolve works out from the files what systemd would do at kubelet's next start.
func Resolve(name string, t *target.Target, s spec.Spec) (trace.Definition, error) {
	kubelet, err := unit.LoadKubelet(t)
	l := loaded{kubelet}
	if err != nil || l.Fragment == "" {
		return trace.Missing(name), err
	}
	d := trace.Definition{Manager: name, Exists: true, Origin: pos.Origin{File: l.Fragment}}
	if l.Masked {
		d.Fail(finding.ServiceMasked.At(d.Origin, "The unit is masked, so nothing can start it.").
			Fixf("Run systemctl unmask kubelet, or %s.", trace.Reinstall))
		return d, nil
	}
	d.Inputs = slices.Concat([]string{l.Fragment}, l.DropIns, l.Variables.Files)

	command := l.Command(t)
	if command.Program != "" {
		d.Origin = command.Origin
		d.Cause = l.blame(t, s, command)
		d.Environment = l.Variables.Values
		d.Passed = command.Args(l.Variables)
		if err := d.Follow(t, s, unit.ProgramPath(t, command), d.Passed); err != nil {
			return d, err
		}
	}

	preflight.Check(t, s, l.Kubelet, &d)

	d.Note(l.policyFindings(s)...)
	if d.Reach == trace.Kubelet {
		d.Note(l.lostExtraArgs(d)...)
		d.Note(l.unreadExtraArgsFiles(t)...)
		d.Note(l.unusedVariables(t, s, d)...)
		d.Note(l.maskedEdits(t, d)...)
	}
	d.Note(l.misreadFiles(t, s)...)
	d.Note(l.ignoredLines()...)
	d.Note(l.volatileWiring(t, s)...)
	return d, nil
}
