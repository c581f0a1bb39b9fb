// Package rules says why kubelet would refuse to start, from its arguments and configuration alone. It reads no file
// and runs nothing. The files that the configuration names, and the machine itself, are judged elsewhere.
package rules

import (
	"slices"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Refusals are the reasons why kubelet would not start. Each is about the flags and fields that are involved.
type Refusals struct {
	// Early are those that kubelet's validation finds. Late are those that it meets only after that, so that asking
	// the real kubelet cannot show them.
	Early, Late []finding.Finding
}

// All returns both kinds.
func (r Refusals) All() []finding.Finding { return slices.Concat(r.Early, r.Late) }

// thisKubelet is the subject of a refusal that another release of kubelet does not make.
var thisKubelet = finding.Program("kubelet")

// Check returns every refusal. Before a join it assumes kubeadm's default configuration file.
func Check(sources kubeletconfig.Sources) Refusals {
	if sources.Minor >= tables.Oldest {
		return newStart(sources).check()
	}
	if sources.Minor != 0 {
		return Refusals{Early: newStart(sources).run(removedFlags)}
	}
	// The release is unknown, so a refusal counts only if the oldest and the newest release both make it.
	sources.Minor = tables.Newest
	newest := newStart(sources)
	newest.isAnyRelease = true
	refusals := newest.check()
	sources.Minor = tables.Oldest
	inOldest := sync.OnceValue(func() []finding.Finding { return newStart(sources).check().All() })
	dependsOnRelease := func(f finding.Finding) bool {
		isSame := func(old finding.Finding) bool { return old.ID() == f.ID() }
		return slices.Contains(f.Subjects, thisKubelet) || !slices.ContainsFunc(inOldest(), isSame)
	}
	refusals.Early = slices.DeleteFunc(refusals.Early, dependsOnRelease)
	refusals.Late = slices.DeleteFunc(refusals.Late, dependsOnRelease)
	return refusals
}

// A rule adds the faults that it finds to the start.
type rule func(*start)

func (s *start) check() Refusals {
	refusals := Refusals{
		Early: slices.Concat(s.run(arguments), s.runOnValues(labels, files, gates, gateNeeds)),
		Late:  s.run(dropInsOf129),
	}
	if slices.ContainsFunc(s.node.Faults, func(fault *kubeletconfig.FileError) bool { return fault.Unparsed }) {
		return refusals // The values of the fields are unknown.
	}
	refusals.Early = append(refusals.Early, s.runOnValues(
		ranges, choices, gatedFields, relations, enforcement, taints, reservedMemory, logging, serving,
		curves, imageAllowlist, unlessNewer(podSysctls), onWindows,
	)...)
	refusals.Late = append(refusals.Late, s.runOnValues(
		logFilesOf132, cloudProvider, nodeIP, access, eviction, reservations, managers, components,
		unlessNewer(unsafeSysctls),
	)...)
	return refusals
}

func (s *start) run(rules ...rule) []finding.Finding {
	own := *s
	own.faults = nil
	for _, each := range rules {
		each(&own)
	}
	return own.faults
}

// runOnValues leaves out the faults that rest on a value which is worked out at each start.
func (s *start) runOnValues(rules ...rule) []finding.Finding {
	return slices.DeleteFunc(s.run(rules...), func(f finding.Finding) bool {
		return slices.ContainsFunc(f.Names(finding.FlagKind), func(name string) bool { return s.last[name].Computed })
	})
}

// unlessNewer marks the faults of rules as only possible for a release that may know more names than our lists do.
func unlessNewer(rules ...rule) rule {
	return func(s *start) {
		for _, fault := range s.run(rules...) {
			s.add(fault.CertainIf(!s.mayBeNewer()))
		}
	}
}
