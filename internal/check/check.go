// Package check turns a Snapshot into findings. Each check is a small function in
// a file named for its subject, and has a line in the list below.
package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

type check struct {
	run func(s *start.Snapshot) []report.Finding
	// needsCommand skips the check where a wrapper hides kubelet's arguments.
	needsCommand bool
	// only limits the check to one operating system.
	only *target.OS
	// needsJoin marks a check of what only an image and a template together show.
	needsJoin bool
}

var checks = []check{
	{run: kubeletPath},
	{run: brokenKubelet},
	{run: noExecMount, only: &target.Linux},
	{run: outage},
	{run: lineBreaks, needsCommand: true},
	{run: argumentSyntax, needsCommand: true},
	{run: bakedHostname, needsCommand: true},
	{run: overriddenFlags, needsCommand: true},
	{run: refusals, needsCommand: true},
	{run: windowsFlags, needsCommand: true, only: &target.Windows},
	{run: extraArgs, needsCommand: true},
	{run: requiredFlags, needsCommand: true},
	{run: readableConfig, needsCommand: true},
	{run: bakedConfig, needsCommand: true},
	{run: configDrift, needsCommand: true},
	{run: namedFiles, needsCommand: true},
	{run: credentials, needsCommand: true},
	{run: reservations, needsCommand: true},
	{run: credentialProviders, needsCommand: true},
	{run: swap, needsCommand: true, only: &target.Linux},
	{run: cgroupVersion, needsCommand: true, only: &target.Linux},
	{run: kernelSettings, needsCommand: true, only: &target.Linux},
	{run: containerRuntime, needsCommand: true},
	{run: idleRuntime, needsCommand: true},
	{run: containerdConfig, needsCommand: true},
	{run: kubeadmProgram},
	{run: staleState},
	{run: checkpoints, needsCommand: true, only: &target.Linux},
	{run: joinNotes, needsJoin: true},
	{run: partlyKnownLists, needsJoin: true, needsCommand: true},
	{run: clusterVersion, needsJoin: true},
	{run: overriddenPatches, needsJoin: true, needsCommand: true},
	{run: unknownFields, needsJoin: true},
	{run: templateSwap, needsJoin: true, needsCommand: true, only: &target.Linux},
	{run: unreadDropIns, needsJoin: true, needsCommand: true},
	{run: joinCommands, needsJoin: true},
	{run: nssmCalls, needsJoin: true, only: &target.Windows},
}

// All runs every check that applies.
func All(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, c := range checks {
		if c.needsCommand && !s.Command.Known || c.only != nil && *c.only != s.OS {
			continue
		}
		if c.needsJoin && s.Join == nil {
			continue
		}
		findings = append(findings, c.run(s)...)
	}
	return findings
}

func one(finding report.Finding) []report.Finding { return []report.Finding{finding} }
