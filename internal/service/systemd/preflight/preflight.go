// Package preflight finds what stands between "systemctl start" and a running kubelet: hooks, conditions, accounts,
// paths and sandbox settings.
package preflight

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// loaded is the kubelet unit, with this package's questions about it.
type loaded struct{ unit.Kubelet }

// Check completes a definition whose command has been followed.
func Check(t *target.Target, s spec.Spec, kubelet unit.Kubelet, d *trace.Definition) {
	start := checkStart(t, s, loaded{kubelet}, *d)
	start.noteJoinFiles(d)
	for _, step := range start.steps {
		d.Effects = append(d.Effects, step.Effect)
		if step.IsDependency {
			d.Dependencies = append(d.Dependencies, step.scripts...)
		} else {
			d.Hooks = append(d.Hooks, step.scripts...)
		}
	}
	start.blameStep(d)
	start.reconsiderScript(d)
	reachesKubelet := d.Reach == trace.Kubelet
	if d.Reach == trace.Kubelet && len(start.unknowns) > 0 {
		d.Reach = trace.Wrapper
		d.Origin = start.unknowns[0].Origin
		d.WhyUnknown = start.unknowns[0].Text
	}
	for _, obstacle := range start.obstacles {
		d.Fail(obstacle)
	}
	start.checkType(d, reachesKubelet)
	start.checkLaterHooks(d)
	d.Note(start.volatileEnvironment()...)
}
