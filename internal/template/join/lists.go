package join

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// listFlags has the flags whose items kubelet judges one by one, and what a fault in an item is about.
var listFlags = map[string]rules.Subject{
	"node-labels": rules.Label, "feature-gates": rules.Gate, "register-with-taints": rules.Taint,
}

// partlyKnownLists judges the known items of a list that also has a placeholder. The rules pass over such a flag, so
// one zone={{ zone }} would hide a label beside it that stops kubelet.
func partlyKnownLists(m *machine) []finding.Finding {
	sources := m.start.Config.Sources
	sources.Args = slices.Clone(sources.Args)
	var reduced []string
	for i, word := range sources.Args {
		name, list, _ := strings.Cut(strings.TrimPrefix(word.Text, "--"), "=")
		if listFlags[name] == "" || !m.hasStandIn(list) {
			continue
		}
		sources.Args[i].Text = "--" + name + "=" + knownItems(listFlags[name], list, sources.Minor)
		sources.Args[i].Computed = false
		reduced = append(reduced, name)
	}
	if len(reduced) == 0 {
		return nil
	}
	var findings []finding.Finding
	for _, fault := range rules.Check(sources) {
		// A fault between two fields may go away with an item that was left out.
		isAboutOneItem := len(fault.Flags) == 1 && len(fault.Fields) <= 1
		if isAboutOneItem && slices.Contains(reduced, fault.Flags[0]) && fault.Subject == listFlags[fault.Flags[0]] {
			findings = append(findings, check.Refusal(m.start, fault))
		}
	}
	return findings
}

// knownItems leaves out the items with a placeholder. A label or a gate whose name is known gets a harmless value.
func knownItems(subject rules.Subject, list string, minor int) string {
	var known []string
	for item := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(item, "=")
		switch {
		case !placeholder.In(item):
			known = append(known, item)
		case placeholder.In(name):
		case subject == rules.Label:
			known = append(known, name+"=")
		case subject == rules.Gate:
			gate, _ := tables.FeatureGates().Find(name, minor)
			known = append(known, fmt.Sprintf("%s=%t", name, gate.Default))
		}
	}
	return strings.Join(known, ",")
}
