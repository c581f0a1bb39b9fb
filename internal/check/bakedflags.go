package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// bakedHostname finds a node name that every machine made from an image would share.
func bakedHostname(p *pass) {
	for _, flag := range p.Command.Flags() {
		isBaked := !flag.Computed && !p.FlagsFile.Holds(flag.Word) && !p.Joined
		if flag.Name == "hostname-override" && flag.Value != "" && isBaked {
			p.add(finding.BakedHostname.At(flag.Origin,
				"%s is baked in, so every machine made from this image registers under that name.", flag).
				About(finding.Flag(flag.Name)).
				Fixf("Remove it. kubeadm passes the flag when the node's name differs from the host's."))
		}
	}
}

// overriddenFlags finds the image's flags that override kubeadm's, or would at a join.
func overriddenFlags(p *pass) {
	winners := flags.Overrides(p.Command.Flags())
	reported := map[string]bool{}
	for _, flag := range p.Command.Flags() {
		winner, isOverridden := winners[flag.Index]
		if !isOverridden || !p.FlagsFile.Holds(flag.Word) {
			continue
		}
		reported[flag.Name] = true
		// A join knows which of them the template asks for, and reports those itself.
		if !p.Predicted {
			p.add(finding.FlagOverridden.At(winner.Origin, "%s comes later and overrides kubeadm's %s.", winner, flag).
				About(finding.Flag(flag.Name)).Fixf("Remove it, or merge the two in kubeletExtraArgs."))
		}
	}
	later := flags.Meaning(p.Command.AfterFile)
	for _, flag := range p.Command.Flags() {
		if flags.BelongsToNode(flag.Name) && later.Includes(flag) && !reported[flag.Name] && !p.FlagsFile.Holds(flag.Word) {
			p.add(finding.BakedNodeFlag.At(flag.Origin,
				"%s comes after the flags file, so it would override a --%s from kubeadm.", flag, flag.Name).
				About(finding.Flag(flag.Name)).Fixf("Move it to kubeletExtraArgs."))
		}
	}
}
