package systemd

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/trace"
)

// doubtScript takes back the evaluation of a wrapper script that may see other files than the image has today.
func (l loaded) doubtScript(d *trace.Definition, steps []step) {
	isNamedByStep := func(name string) bool {
		return path.IsAbs(name) && slices.ContainsFunc(steps, func(s step) bool {
			_, mentioned := s.scripts.Mention(name)
			return mentioned
		})
	}
	switch {
	case !d.Scripted:
		return
	case l.isConfined():
		d.Doubt = "a script that runs in a sandbox or as another user"
	case slices.ContainsFunc(d.Examined, isNamedByStep):
		d.Doubt = "a script that uses a file which an earlier command may write"
	default:
		return
	}
	d.Reach = trace.Wrapper
	d.Scripted = false
	// So far the findings are only those of the evaluation.
	d.Findings = nil
}
