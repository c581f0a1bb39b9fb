package preflight

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// reconsiderScript takes back the evaluation of a wrapper script that may see other files than the image has today.
func (c *startCheck) reconsiderScript(d *trace.Definition) {
	switch {
	case !d.Scripted:
		return
	case c.isConfined():
		d.WhyUnknown = "a script that runs in a sandbox or as another user"
	case slices.ContainsFunc(d.Examined, c.stepMayChange):
		d.WhyUnknown = "a script that uses a file which an earlier command may write"
		if len(c.suspects) > 0 {
			d.Origin = c.suspects[0].Origin
		}
	case slices.ContainsFunc(d.Missing, c.mayAppearForScript):
		d.WhyUnknown = "a script that needs a path which is missing so far"
	default:
		return
	}
	d.Reach = trace.Wrapper
	d.Scripted = false
	// So far the findings are only those of the evaluation.
	d.Findings = nil
}

// stepMayChange counts a hook that we cannot read only for a file that is missing so far.
func (c *startCheck) stepMayChange(name string) bool {
	return path.IsAbs(name) && slices.ContainsFunc(c.steps, func(s step) bool {
		return s.Makes(name) || !s.IsDependency && s.IsUnreadable() && !c.t.Files.Exists(name)
	})
}

// mayAppearForScript is pathMayAppear for a path that only the script needs, so that any hook can create it in time.
func (c *startCheck) mayAppearForScript(name string) bool {
	return c.pathMayAppear(name) || c.stepMayChange(name)
}
