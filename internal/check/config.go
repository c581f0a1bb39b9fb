package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// readableConfig finds configuration files and folders that kubelet cannot read.
func readableConfig(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	if dir := s.Config.MissingDir; dir != "" {
		findings = append(findings, finding.ConfigUnreadable.At(pos.Origin{File: dir},
			"--config-dir names a folder that does not exist, and kubelet stops unless something creates it first.").
			Lacking(finding.File(dir)).Pending().Stopping().Fixf("Create the folder, or remove the flag."))
	}
	// The check of kubelet's refusals reports a file that can be read but does not parse.
	if unreadable := s.Config.Unreadable; unreadable != nil && !slices.Contains(s.Config.Faults, unreadable) {
		findings = append(findings, unreadableFile(s))
	}
	return findings
}

func unreadableFile(s *start.Start) finding.Finding {
	unreadable := s.Config.Unreadable
	fault := finding.ConfigUnreadable.At(pos.Origin{File: unreadable.File},
		"kubelet's configuration cannot be read: %v.", unreadable.Err).
		Fixf("Correct the file, or have kubeadm write it again.")
	// A drop-in that links to nothing stops kubelet too. Other causes, such as our rights, may not apply to it.
	fault.StopsKubelet = tree.IsAbsent(unreadable.Err)
	switch {
	case s.Options.ExpectedConfig.IsSet() || s.Options.KubeletConfig.IsSet():
		return fault.Observed()
	case fault.StopsKubelet && s.HasNodesKernel:
		// Before a boot the link may lead to a file under /run that is yet to be made.
		return fault.Lacking(finding.File(unreadable.File)).Pending()
	}
	return fault.Possible()
}
