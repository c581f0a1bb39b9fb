package join

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// templateChecks need only the template, and so hold whatever becomes of the service.
var templateChecks = []func(*machine) []finding.Finding{
	notes, unknownFields, partlyKnownLists, preflight, unjudgedCommands, lostPrograms,
}

// pairChecks hold the template against the image's service and programs.
var pairChecks = []func(*machine) []finding.Finding{clusterVersion, missingPrograms, bootAgent}

// commandLineChecks also need kubelet's arguments, which a wrapper can hide.
var commandLineChecks = []func(*machine) []finding.Finding{
	mangledArguments, overriddenArguments, overriddenPatches, patchesOverriddenByHooks, templateSwap, unreadDropIns,
}

func (m *machine) run(checks ...[]func(*machine) []finding.Finding) []finding.Finding {
	var findings []finding.Finding
	for _, check := range slices.Concat(checks...) {
		findings = append(findings, check(m)...)
	}
	for i, f := range findings {
		findings[i].InTemplate = m.sources[f.At.File]
	}
	return findings
}

// judge runs all checks on the machine's first start, and blames the template where that is the cause.
func (m *machine) judge() (judge.Judgement, judge.Node) {
	var judged judge.Judgement
	var node judge.Node
	switch {
	case m.BringsKubelet != nil:
		unknown := finding.JoinUnknown.
			At(*m.BringsKubelet, "The template installs kubelet at boot, so its start cannot be predicted.").
			Fixf("Run kubeletsvc verify on a machine that has booted from it.")
		judged = judge.Unwired(m.start, append(m.ownFaults(m.version()), unknown)...)
	case !m.start.Command.Known:
		judged = judge.Start(m.start, slices.Concat(m.ownFaults(m.start.Kubelet.Version), m.run(pairChecks))...)
	default:
		judged = judge.Start(m.start, m.run(templateChecks, pairChecks, commandLineChecks)...)
		node = m.node()
	}
	for i, f := range judged.Findings {
		judged.Findings[i] = m.present(f)
	}
	return judged, node
}

// ownFaults judges the template's flags and patches where we cannot tell how kubelet is started. A flag that kubelet
// refuses breaks the pool whether the service passes it on or loses it.
func (m *machine) ownFaults(version kubelet.Version) []finding.Finding {
	file := m.start.FlagsFile
	config := flags.Word{Text: "--config=" + m.start.Paths.Path(target.ConfigFile)}
	args := m.traceArguments(append([]flags.Word{config}, flags.Words(file.Origin, file.Meant...)...), file)
	supposed := *m
	supposed.start = m.start.Supposing(args, version)
	faults := slices.DeleteFunc(check.Arguments(supposed.start), func(f finding.Finding) bool {
		// The service's own arguments may settle a fault that lies in a default.
		return !m.sources[m.blame(f.At).File] || len(f.Absent) > 0
	})
	return append(faults, supposed.run(templateChecks)...)
}

func one(f finding.Finding) []finding.Finding { return []finding.Finding{f} }
