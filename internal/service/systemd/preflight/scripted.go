package preflight

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// reconsiderScript takes back the evaluation of a wrapper script that may see other files than the image has today.
func (c *startCheck) reconsiderScript() {
	switch {
	case !c.d.Scripted:
		return
	case c.isConfined():
		c.d.WhyUnknown = "a script that runs in a sandbox or as another user"
	case slices.ContainsFunc(c.d.Examined, c.stepMayChange):
		c.d.WhyUnknown = "a script that uses a file which an earlier command may write"
		if len(c.suspects) > 0 {
			c.d.Origin = c.suspects[0].Origin
		}
	case slices.ContainsFunc(c.d.Missing, c.pathMayAppear) || slices.ContainsFunc(c.d.Missing, c.stepMayChange):
		c.d.WhyUnknown = "a script that needs a path which is missing so far"
	default:
		return
	}
	c.d.Reach = trace.Wrapper
	c.d.Scripted = false
	// So far the findings are only those of the evaluation.
	c.d.Findings = nil
}

// stepMayChange counts a hook that we cannot read only for a file that is missing so far.
func (c *startCheck) stepMayChange(name string) bool {
	return path.IsAbs(name) && slices.ContainsFunc(c.steps, func(s step) bool {
		return s.Makes(name) || !s.IsDependency && s.IsUnreadable() && !c.t.Files.Exists(name)
	})
}
