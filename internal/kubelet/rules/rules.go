// Package rules says why kubelet would refuse to start, from its arguments and configuration alone. It reads no file
// and runs nothing. The files that the configuration names, and the machine itself, are judged elsewhere.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Subject is the kind of thing that is at fault.
type Subject string

// The subjects.
const (
	Flag          Subject = "flag"
	Gate          Subject = "feature gate"
	File          Subject = "configuration file"
	Field         Subject = "field"
	Label         Subject = "label"
	Taint         Subject = "taint"
	CloudProvider Subject = "cloud provider"
)

// Fault is one reason why kubelet would not start.
type Fault struct {
	Subject Subject
	// Message and Fix are full sentences.
	Message, Fix string
	Origin       pos.Origin
	// Flags and Fields name what is involved, with the likeliest culprit first. A flag's name has no dashes.
	Flags, Fields []string
	// Name is the feature gate, or the flag that kubelet lacks, if the fault is in one.
	Name string
	// Certain is false if a join could put it right, or if the tables may lack a name that this release has.
	Certain bool
	// Late marks a fault that kubelet meets only after its validation, so asking the real kubelet cannot show it.
	Late bool
	// UnknownName marks a flag or gate that the tables lack for this release. No join can put that right.
	UnknownName bool
	// UnlessVariable names a variable in the service's environment with which this is no fault, if there is one.
	UnlessVariable string
	// otherRelease marks a name that this release lacks and another one in the tables has.
	otherRelease bool
}

// Check returns every fault. Before a join it assumes kubeadm's default configuration file.
func Check(sources kubeletconfig.Sources) []Fault {
	if sources.Minor >= tables.Oldest {
		return checkRelease(sources)
	}
	if sources.Minor != 0 {
		return removedFlags(sources)
	}
	// The release is unknown, so a fault counts only if it is one in the oldest and in the newest release.
	sources.Minor = tables.Oldest
	inOldest := map[string]bool{}
	for _, fault := range checkRelease(sources) {
		inOldest[fault.Key()] = true
	}
	sources.Minor = tables.Newest
	faults := slices.DeleteFunc(checkRelease(sources), func(fault Fault) bool {
		return !inOldest[fault.Key()] || fault.otherRelease
	})
	for i, fault := range faults {
		faults[i].Message = strings.Replace(fault.Message, fmt.Sprintf(", and this one is 1.%d", tables.Newest), "", 1)
	}
	return faults
}

// InEveryRelease returns the keys of the faults that do not depend on kubelet's release.
func InEveryRelease(sources kubeletconfig.Sources) map[string]bool {
	sources.Minor = 0
	keys := map[string]bool{}
	for _, fault := range Check(sources) {
		keys[fault.Key()] = true
	}
	return keys
}

// Key is the same for one fault in different releases.
func (f Fault) Key() string { return fmt.Sprint(f.Subject, f.Origin, f.Flags, f.Fields, f.Name) }

func checkRelease(sources kubeletconfig.Sources) []Fault {
	s := newStart(sources)
	faults := slices.Concat(arguments(s), labels(s), files(s), gates(s))
	if slices.ContainsFunc(s.node.Faults, func(fault *kubeletconfig.FileError) bool { return fault.Unparsed }) {
		// The values of the fields are unknown.
		return faults
	}
	for _, rule := range []func(start) []Fault{
		ranges, choices, gatedFields, relations, enforcement, taints, reservedMemory, logging, serving,
		onWindows,
	} {
		faults = append(faults, rule(s)...)
	}
	for _, rule := range []func(start) []Fault{
		cloudProvider, nodeIP, access, eviction, reservations, managers, mainLoop, endpoints, servingPair, unsafeSysctls,
	} {
		for _, fault := range rule(s) {
			fault.Late = true
			faults = append(faults, fault)
		}
	}
	return slices.DeleteFunc(faults, s.restsOnComputedText)
}
