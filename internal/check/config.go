package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// readableConfig finds configuration files and folders that kubelet cannot read.
func readableConfig(s *inspect.Snapshot) []report.Finding {
	var findings []report.Finding
	if dir := s.Config.MissingDir; dir != "" {
		// This is only a warning in an image, where something may yet create the folder at boot.
		findings = append(findings, report.ConfigUnreadable.Warnf(flags.Origin{File: dir},
			"--config-dir names a folder that does not exist, and kubelet stops unless something creates it first.").
			ErrorIf(s.Joined).Stopping().Fixf("Create the folder, or remove the flag."))
	}
	// The check of kubelet's refusals reports a file that can be read but does not parse.
	if unreadable := s.Config.Unreadable; unreadable != nil && !slices.Contains(s.Config.Faults, unreadable) {
		isAskedAbout := s.Options.ExpectedConfig.IsSet() || s.Options.KubeletConfig.IsSet()
		findings = append(findings, report.ConfigUnreadable.Warnf(flags.Origin{File: unreadable.File},
			"kubelet's configuration cannot be read: %v.", unreadable.Err).
			ErrorIf(isAskedAbout).Fixf("Correct the file, or have kubeadm write it again."))
	}
	return findings
}
