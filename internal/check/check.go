// Package check finds what is wrong with a start. Each check is in a file named for its subject, reads its own
// facts from the start's read-only target, and has a line in the list below.
package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

type check struct {
	run func(*pass)
	// needs is what must be known for the check to run.
	needs knowledge
	// only limits the check to one operating system.
	only *target.OS
}

// knowledge says how much is known of a start. Each level includes those before it.
type knowledge int

const (
	onlyFiles knowledge = iota
	// command is not known where a wrapper hides kubelet's arguments.
	command
	// configuration is not known where one of its files cannot be read.
	configuration
)

var checks = []check{
	{run: kubeletPath},
	{run: brokenKubelet},
	{run: newerKubelet},
	{run: noExecMount, only: &target.Linux},
	{run: hidingMounts, only: &target.Linux},
	{run: outage},
	{run: lineBreaks, needs: command},
	{run: argumentSyntax, needs: command},
	{run: bakedHostname, needs: command},
	{run: overriddenFlags, needs: command},
	{run: refusals, needs: command},
	{run: removedByUpgrade},
	{run: windowsFlags, needs: configuration, only: &target.Windows},
	{run: extraArgs, needs: command},
	{run: requiredFlags, needs: command},
	{run: readableConfig, needs: command},
	{run: bakedConfig, needs: configuration},
	{run: configDrift, needs: configuration},
	{run: namedFiles, needs: command},
	{run: selfSignedPair, needs: configuration},
	{run: credentials, needs: command},
	{run: reservations, needs: command, only: &target.Linux},
	{run: credentialProviders, needs: command},
	{run: swap, needs: configuration, only: &target.Linux},
	{run: cgroupVersion, needs: configuration, only: &target.Linux},
	{run: cgroupPaths, needs: configuration, only: &target.Linux},
	{run: listening, needs: configuration, only: &target.Linux},
	{run: rootFolder, needs: command},
	{run: kernelSettings, needs: command, only: &target.Linux},
	{run: containerRuntime, needs: command},
	{run: kubeadmProgram},
	{run: staleState},
	{run: checkpoints, needs: configuration, only: &target.Linux},
}

// pass is a start that is being checked, with short names for what most checks read.
type pass struct {
	*start.Start
	files    *tree.Tree
	config   kubeletconfig.Config
	minor    int
	findings []finding.Finding
}

func (p *pass) add(fault finding.Finding) { p.findings = append(p.findings, fault) }

// stops adds a fault that keeps kubelet from starting, unless a later build step or a join puts it right.
func (p *pass) stops(fault finding.Finding) {
	if fault.Certainty == finding.Certain {
		fault = fault.Pending()
	}
	p.add(fault.Stopping())
}

// isOff reports whether a field is false.
func (p *pass) isOff(field string) bool { return p.config.Meaning(field) == "false" }

// All runs every check that applies.
func All(s *start.Start) []finding.Finding { return run(s, checks...) }

// Arguments runs only the checks of what kubelet makes of its flags and configuration.
func Arguments(s *start.Start) []finding.Finding {
	return run(s, check{run: argumentSyntax}, check{run: refusals})
}

func run(s *start.Start, checks ...check) []finding.Finding {
	known := configuration
	if !s.Command.Known {
		known = onlyFiles
	} else if s.Config.Unreadable != nil {
		known = command
	}
	p := &pass{Start: s, files: s.Target.Files, config: s.Config.Effective, minor: s.Kubelet.Version.Minor()}
	for _, c := range checks {
		if c.needs <= known && (c.only == nil || *c.only == s.OS) {
			c.run(p)
		}
	}
	return p.findings
}

// reasons collects the sentences whose conditions hold.
type reasons []string

func (r *reasons) addIf(holds bool, reason string) {
	if holds {
		*r = append(*r, reason)
	}
}
