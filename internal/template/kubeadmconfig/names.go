package kubeadmconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// span is the first and the last release that have a name.
type span struct{ first, last int }

// history has the span of each name.
type history map[string]span

// kubernetesGates are the same in kubelet and in each program of the control plane.
var kubernetesGates = sync.OnceValue(func() history {
	gates := history{}
	for minor := tables.Oldest; minor <= tables.Newest; minor++ {
		for _, name := range tables.FeatureGates().Names(minor) {
			gates[name] = span{cmp.Or(gates[name].first, minor), minor}
		}
	}
	return gates
})

// lack says why a release does not have a name.
type lack struct {
	// when completes "X has no Y".
	when      string
	isCertain bool
	// meant is the name that may have been misspelt, or "".
	meant string
}

// lacks returns nil if a release has a name, or may have it. The history is complete up to the given release.
func (h history) lacks(name string, minor, complete int) *lack {
	releases, isListed := h[name]
	switch {
	case isListed && releases.last < min(cmp.Or(minor, tables.Oldest), tables.Newest):
		return &lack{when: fmt.Sprintf(" from 1.%d on", releases.last+1), isCertain: true}
	case isListed && releases.first > minor && minor >= tables.Oldest:
		return &lack{when: fmt.Sprintf(" before 1.%d", releases.first), isCertain: true}
	case isListed || placeholder.In(name) || minor != 0 && minor < tables.Oldest:
		return nil
	}
	meant := text.Closest(name, slices.Sorted(maps.Keys(h)))
	if minor == 0 || minor > complete {
		return &lack{when: fmt.Sprintf(" that we know of (our list ends at 1.%d)", complete), meant: meant}
	}
	return &lack{when: fmt.Sprintf(" in 1.%d", minor), isCertain: true, meant: meant}
}

func (l *lack) finding(rule *finding.Rule, at pos.Origin, program, thing string) finding.Finding {
	found := rule.At(at, "%s has no %s%s, and stops at such a name.", program, thing, l.when).CertainIf(l.isCertain)
	if l.meant != "" {
		return found.Fixf("Write %s, if that is what you meant.", l.meant)
	}
	return found.Fixf("Remove it.")
}
