package kubeadmconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// history is a table of the releases that have each name.
type history interface {
	Names(minor int) []string
	AddedIn(name string) int
	RemovedIn(name string) int
}

// lack says why a release does not have a name.
type lack struct {
	// when completes "X has no Y".
	when      string
	isCertain bool
	// meant is the name that may have been misspelt, or "".
	meant string
}

// lacks returns nil if a release has a name, or may have it. The table is complete up to the given release.
func lacks(table history, name string, minor, complete int) *lack {
	removedIn, addedIn := table.RemovedIn(name), table.AddedIn(name)
	newest := table.Names(tables.Newest)
	isInTable := removedIn != 0 || slices.Contains(newest, name)
	switch {
	case placeholder.In(name):
		return nil
	case removedIn != 0 && removedIn <= cmp.Or(minor, tables.Oldest):
		return &lack{when: fmt.Sprintf(" from 1.%d on", removedIn), isCertain: true}
	case addedIn > minor && minor >= tables.Oldest:
		return &lack{when: fmt.Sprintf(" before 1.%d", addedIn), isCertain: true}
	case isInTable || minor != 0 && minor < tables.Oldest:
		return nil
	case minor == 0 || minor > complete:
		return &lack{when: fmt.Sprintf(", unless it was added after 1.%d", complete), meant: text.Closest(name, newest)}
	}
	return &lack{when: fmt.Sprintf(" in 1.%d", minor), isCertain: true, meant: text.Closest(name, table.Names(minor))}
}

func (l *lack) finding(rule *finding.Rule, at pos.Origin, program, thing string) finding.Finding {
	found := rule.At(at, "%s has no %s%s, and stops at it.", program, thing, l.when).CertainIf(l.isCertain)
	if l.meant != "" {
		return found.Fixf("Write %s, if that is what you meant.", l.meant)
	}
	return found.Fixf("Remove it.")
}
