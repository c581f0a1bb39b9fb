package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// bakedHostname finds a node name that every machine made from an image would share.
func bakedHostname(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, flag := range s.Command.Flags() {
		word := s.Command.Args[flag.Index]
		isBaked := !word.Computed && !s.FlagsFile.Holds(word) && !s.Joined
		if flag.Name == "hostname-override" && flag.Value != "" && isBaked {
			findings = append(findings, report.BakedHostname.Warnf(word.Origin,
				"%s is baked in, so every machine made from this image registers under that name.", flag).
				Fixf("Remove it. kubeadm passes the flag when the node's name differs from the host's."))
		}
	}
	return findings
}
