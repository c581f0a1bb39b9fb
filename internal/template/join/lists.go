package join

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// listFlags has the flags whose items kubelet judges one by one.
var listFlags = []string{
	"node-labels", "feature-gates", "register-with-taints", "eviction-hard", "kube-reserved", "system-reserved",
}

// partlyKnownLists judges the known items of a list that also has a placeholder. The rules pass over such a flag, so
// one zone={{ zone }} would hide a label beside it that stops kubelet.
func partlyKnownLists(m *machine) []finding.Finding {
	sources := m.start.Config.Sources
	sources.Args = slices.Clone(sources.Args)
	var reduced []string
	for i, word := range sources.Args {
		name, list, _ := strings.Cut(strings.TrimPrefix(word.Text, "--"), "=")
		if !slices.Contains(listFlags, name) || !m.hasStandIn(list) {
			continue
		}
		sources.Args[i].Text = "--" + name + "=" + knownItems(name, list, sources.Minor)
		sources.Args[i].Computed = false
		reduced = append(reduced, name)
	}
	if len(reduced) == 0 {
		return nil
	}
	var findings []finding.Finding
	for _, fault := range rules.Check(sources).All() {
		// A fault between two fields may go away with an item that was left out.
		named := fault.Names(finding.FlagKind)
		if len(named) == 1 && slices.Contains(reduced, named[0]) && len(fault.Names(finding.FieldKind)) <= 1 {
			findings = append(findings, fault)
		}
	}
	return findings
}

// knownItems leaves out the items with a placeholder. A label or a gate whose name is known gets a harmless value.
func knownItems(flag, list string, minor int) string {
	var known []string
	for item := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(item, "=")
		switch {
		case !placeholder.In(item):
			known = append(known, item)
		case placeholder.In(name):
		case flag == "node-labels":
			known = append(known, name+"=")
		case flag == "feature-gates":
			gate, _ := tables.FeatureGates().Find(name, minor)
			known = append(known, fmt.Sprintf("%s=%t", name, gate.Default))
		}
	}
	return strings.Join(known, ",")
}
