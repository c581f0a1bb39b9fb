package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// bakedHostname finds a node name that every machine made from an image would share.
func bakedHostname(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	for _, flag := range s.Command.Flags() {
		word := s.Command.Args[flag.Index]
		isBaked := !word.Computed && !s.FlagsFile.Holds(word) && !s.Joined
		if flag.Name == "hostname-override" && flag.Value != "" && isBaked {
			findings = append(findings, finding.BakedHostname.At(word.Origin,
				"%s is baked in, so every machine made from this image registers under that name.", flag).
				About(finding.Flag(flag.Name)).
				Fixf("Remove it. kubeadm passes the flag when the node's name differs from the host's."))
		}
	}
	return findings
}
