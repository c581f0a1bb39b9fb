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

// wiring adds to a definition what it finds in the kubelet unit.
type wiring struct {
	unit.Kubelet
	t *target.Target
	s spec.Spec
	d *trace.Definition
}

// Resolve works out from the files what systemd would do at kubelet's next start.
func Resolve(name string, t *target.Target, s spec.Spec) (trace.Definition, error) {
	kubelet, err := unit.LoadKubelet(t)
	if err != nil || kubelet.Fragment == "" {
		return trace.Missing(name), err
	}
	d := trace.Definition{Manager: name, Exists: true, Origin: pos.Origin{File: kubelet.Fragment}}
	w := wiring{kubelet, t, s, &d}
	if w.Masked {
		d.Fail(finding.ServiceMasked.At(d.Origin, "The unit is masked, so nothing can start it.").
			Fixf("Run systemctl unmask kubelet, or %s.", trace.Reinstall))
		return d, nil
	}
	d.Inputs = slices.Concat([]string{w.Fragment}, w.DropIns, w.Variables.Files)
	if w.Main.Program != "" {
		d.Origin = w.Main.Origin
		d.Cause = w.blame()
		d.Environment = w.Variables.Values
		d.Passed = w.Main.Args(w.Variables)
		if err := d.Follow(t, s, unit.ProgramPath(t, w.Main), d.Passed); err != nil {
			return d, err
		}
	}

	preflight.Check(t, s, kubelet, &d)

	w.notePolicy()
	if d.Reach == trace.Kubelet {
		w.noteLostExtraArgs()
		w.noteUnreadExtraArgsFiles()
		w.noteUnusedVariables()
		w.noteMaskedEdits()
	}
	w.noteMisreadFiles()
	w.noteIgnoredLines()
	w.noteVolatileWiring()
	return d, nil
}
