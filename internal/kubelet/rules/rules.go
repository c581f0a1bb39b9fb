// Package rules says why kubelet would refuse to start, from its arguments and configuration alone. It reads no file
// and runs nothing. The files that the configuration names, and the machine itself, are judged elsewhere.
package rules

import (
	"slices"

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
		return Refusals{Early: removedFlags(newStart(sources))}
	}
	// The release is unknown, so a refusal counts only if the oldest and the newest release both make it.
	sources.Minor = tables.Oldest
	inOldest := newStart(sources).check().All()
	sources.Minor = tables.Newest
	newest := newStart(sources)
	newest.isAnyRelease = true
	dependsOnRelease := func(f finding.Finding) bool {
		isSame := func(old finding.Finding) bool { return old.ID() == f.ID() }
		return slices.Contains(f.Subjects, thisKubelet) || !slices.ContainsFunc(inOldest, isSame)
	}
	refusals := newest.check()
	refusals.Early = slices.DeleteFunc(refusals.Early, dependsOnRelease)
	refusals.Late = slices.DeleteFunc(refusals.Late, dependsOnRelease)
	return refusals
}

type rule func(start) []finding.Finding

func (s start) check() Refusals {
	refusals := Refusals{Early: slices.Concat(arguments(s), s.apply(labels, files, gates)), Late: dropInsOf129(s)}
	if slices.ContainsFunc(s.node.Faults, func(fault *kubeletconfig.FileError) bool { return fault.Unparsed }) {
		return refusals // The values of the fields are unknown.
	}
	refusals.Early = append(refusals.Early, s.apply(
		ranges, choices, gatedFields, relations, enforcement, taints, reservedMemory, logging, serving,
		curves, imageAllowlist, podSysctls, onWindows,
	)...)
	refusals.Late = append(refusals.Late, s.apply(
		logFilesOf132, cloudProvider, nodeIP, access, eviction, reservations, managers, mainLoop, endpoints,
		servingPair, unsafeSysctls,
	)...)
	return refusals
}

// apply runs rules about values, and leaves out what rests on a value that is worked out at each start.
func (s start) apply(rules ...rule) []finding.Finding {
	var faults []finding.Finding
	for _, each := range rules {
		faults = append(faults, each(s)...)
	}
	return slices.DeleteFunc(faults, func(f finding.Finding) bool {
		return slices.ContainsFunc(f.Subjects, func(subject finding.Subject) bool {
			return subject.Kind == finding.FlagKind && s.isComputed(s.last[subject.Name])
		})
	})
}
