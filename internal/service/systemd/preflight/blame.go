package preflight

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// blameStep puts the loss of the flags down to an earlier command, if that is the likelier cause.
func (c *startCheck) blameStep(d *trace.Definition) {
	if len(c.unknowns) == 0 || !c.wouldPassFlags(d) {
		return
	}
	const fix = "Make it leave %s alone. Your own flags belong in %s."
	writer := slices.IndexFunc(c.suspects, c.writesFlagsFile)
	switch {
	case writer >= 0:
		d.Cause = finding.FlagsLost.At(c.suspects[writer].Origin,
			"This command runs before kubelet and changes %s.", c.s.FlagsFile).
			Fixf(fix, c.s.FlagsFile, unit.ExtraArgsVariable)
	case d.Reach != trace.Kubelet:
		// A wrapper that we cannot follow stays the likelier cause.
	case len(c.suspects) > 0:
		const message = "The unit passes the flags on, but this command runs before kubelet and may change or hide them."
		d.Cause = finding.FlagsLost.At(c.suspects[0].Origin, message).Fixf(fix, c.s.FlagsFile, unit.ExtraArgsVariable)
	default:
		d.Cause = finding.FlagsLost.At(d.Origin, "The unit passes the flags on, but they do not arrive.").
			Fixf("Look for something that runs before kubelet and changes its files.")
	}
}

func (c *startCheck) writesFlagsFile(s step) bool { return s.Changes(c.s.FlagsFile) }

// wouldPassFlags reports whether the definition itself is not known to lose the flags.
func (c *startCheck) wouldPassFlags(d *trace.Definition) bool {
	if d.Reach != trace.Kubelet {
		return true
	}
	content, _ := c.t.Files.ReadFile(c.s.FlagsFile)
	file, _ := flags.ParseFile(content)
	return !slices.ContainsFunc(flags.Missing(file.Args, flags.Texts(d.Args)), flags.IsPlain)
}
