package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// readableConfig finds configuration files and folders that kubelet cannot read.
func readableConfig(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	if dir := s.Config.MissingDir; dir != "" {
		// This is only a warning in an image, where something may yet create the folder at boot.
		findings = append(findings, report.ConfigUnreadable.Warnf(pos.Origin{File: dir},
			"--config-dir names a folder that does not exist, and kubelet stops unless something creates it first.").
			ErrorIf(s.Joined).Stopping().Fixf("Create the folder, or remove the flag."))
	}
	// The check of kubelet's refusals reports a file that can be read but does not parse.
	if unreadable := s.Config.Unreadable; unreadable != nil && !slices.Contains(s.Config.Faults, unreadable) {
		findings = append(findings, unreadableFile(s))
	}
	return findings
}

func unreadableFile(s *start.Snapshot) report.Finding {
	unreadable := s.Config.Unreadable
	finding := report.ConfigUnreadable.Warnf(pos.Origin{File: unreadable.File},
		"kubelet's configuration cannot be read: %v.", unreadable.Err).
		Fixf("Correct the file, or have kubeadm write it again.")
	// A drop-in that links to nothing stops kubelet too. Other causes, such as our rights, may not apply to it.
	finding.StopsKubelet = tree.IsAbsent(unreadable.Err)
	switch {
	case s.Options.ExpectedConfig.IsSet() || s.Options.KubeletConfig.IsSet():
		return finding.ErrorIf(true)
	case finding.StopsKubelet && s.Machine.Booted:
		// Before a boot the link may lead to a file under /run that is yet to be made.
		return gap(s, finding, s.Paths.Base(unreadable.File))
	}
	return finding
}
