// Package check finds what is wrong with a start. Each check is in a file named for its subject, reads its own
// facts from the start's read-only target, and has a line in the list below.
package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

type check struct {
	run func(s *start.Start) []finding.Finding
	// needsCommand skips the check where a wrapper hides kubelet's arguments.
	needsCommand bool
	// only limits the check to one operating system.
	only *target.OS
}

var checks = []check{
	{run: kubeletPath},
	{run: brokenKubelet},
	{run: newerKubelet},
	{run: noExecMount, only: &target.Linux},
	{run: hidingMounts, only: &target.Linux},
	{run: outage},
	{run: lineBreaks, needsCommand: true},
	{run: argumentSyntax, needsCommand: true},
	{run: bakedHostname, needsCommand: true},
	{run: overriddenFlags, needsCommand: true},
	{run: refusals, needsCommand: true},
	{run: removedByUpgrade},
	{run: windowsFlags, needsCommand: true, only: &target.Windows},
	{run: extraArgs, needsCommand: true},
	{run: requiredFlags, needsCommand: true},
	{run: readableConfig, needsCommand: true},
	{run: bakedConfig, needsCommand: true},
	{run: configDrift, needsCommand: true},
	{run: namedFiles, needsCommand: true},
	{run: credentials, needsCommand: true},
	{run: reservations, needsCommand: true, only: &target.Linux},
	{run: credentialProviders, needsCommand: true},
	{run: swap, needsCommand: true, only: &target.Linux},
	{run: cgroupVersion, needsCommand: true, only: &target.Linux},
	{run: cgroupPaths, needsCommand: true, only: &target.Linux},
	{run: listening, needsCommand: true, only: &target.Linux},
	{run: rootFolder, needsCommand: true},
	{run: kernelSettings, needsCommand: true, only: &target.Linux},
	{run: containerRuntime, needsCommand: true},
	{run: kubeadmProgram},
	{run: staleState},
	{run: checkpoints, needsCommand: true, only: &target.Linux},
}

// All runs every check that applies.
func All(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	for _, c := range checks {
		if c.needsCommand && !s.Command.Known || c.only != nil && *c.only != s.OS {
			continue
		}
		findings = append(findings, c.run(s)...)
	}
	return findings
}

// Arguments runs only the checks of what kubelet makes of its flags and configuration.
func Arguments(s *start.Start) []finding.Finding {
	return slices.Concat(argumentSyntax(s), refusals(s))
}

func one(fault finding.Finding) []finding.Finding { return []finding.Finding{fault} }
