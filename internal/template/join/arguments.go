package join

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// firstArgumentLine is the line that the first argument of the flags file is said to be on. kubeadm writes them all on
// line 1. Giving each a line of its own lets a finding about one be traced to the template.
const firstArgumentLine = 2

// argumentAt returns the argument that a line of the flags file stands for, or a zero one.
func (m *machine) argumentAt(line int) kubeadm.Argument {
	index := line - firstArgumentLine
	if index < 0 || index >= len(m.Arguments) {
		return kubeadm.Argument{}
	}
	return m.Arguments[index]
}

var dropQuotes = strings.NewReplacer(`"`, "", "'", "", `\`, "")

// traceArguments gives kubeadm's arguments their lines, and marks the values that are filled in later.
func (m *machine) traceArguments(args []flags.Word, file start.FlagsFile) []flags.Word {
	// A space splits an argument, and the later pieces belong to the same one as the first.
	// Quotes may be lost on the way, so arguments are compared without them.
	lineOf := map[string]int{}
	for i, argument := range m.Arguments {
		firstPiece, _, _ := strings.Cut(argument.String(), " ")
		lineOf[dropQuotes.Replace(firstPiece)] = firstArgumentLine + i
		lineOf[dropQuotes.Replace(argument.String())] = firstArgumentLine + i
	}
	traced := slices.Clone(args)
	line := 1
	for i, word := range args {
		traced[i].Computed = word.Computed || placeholder.In(word.Text)
		if file.Holds(word) {
			line = cmp.Or(lineOf[dropQuotes.Replace(word.Text)], line)
			traced[i].Line = line
		}
	}
	return traced
}

// mangledArguments finds the arguments that are changed on their way to kubelet. kubeadm writes the flags file, so all
// that the user can correct is the argument.
func mangledArguments(m *machine) []finding.Finding {
	received := flags.Texts(m.start.Command.Args)
	lost := flags.Missing(m.start.FlagsFile.Meant, received)
	if slices.ContainsFunc(lost, flags.IsPlain) {
		return nil // That is a fault of the wiring.
	}
	var findings []finding.Finding
	for _, argument := range m.Arguments {
		// Templates such as OpenStack's put single quotes around a placeholder, and rely on systemd to remove them.
		isOnlyUnquoted := slices.Contains(received, strings.ReplaceAll(argument.String(), "'", ""))
		isPiece := func(piece string) bool { return strings.Contains(argument.String(), piece) }
		if slices.ContainsFunc(lost, isPiece) && !isOnlyUnquoted {
			findings = append(findings, finding.FlagsFileMangled.
				At(argument.Origin, "The value of --%s does not reach kubelet as written.", argument.Name).
				About(finding.Flag(argument.Name)).Possible().
				Fixf("Avoid quotes, backslashes and dollar signs in it, or set its field with a patch."))
		}
	}
	return findings
}

// overriddenArguments finds the arguments that the template asks for and does not get.
func overriddenArguments(m *machine) []finding.Finding {
	args := m.start.Command.Args
	parsed := m.start.Command.Flags()
	winners := flags.Overrides(parsed)
	var findings []finding.Finding
	for _, flag := range parsed {
		winner, isOverridden := winners[flag.Index]
		if !isOverridden || !m.start.FlagsFile.Holds(args[flag.Index]) {
			continue
		}
		lost := args[flag.Index]
		won := args[winner.Index]
		argument := m.argumentAt(lost.Line)
		// Images often repeat these defaults of kubeadm. kubelet ignores the first, and both names are the host's.
		isRepeat := flag.Name == "pod-infra-container-image" || flag.Name == "hostname-override" && won.Computed
		isSameSocket := flag.Name == "container-runtime-endpoint" &&
			strings.Replace(flag.Value, "/var/run/", "/run/", 1) == strings.Replace(winner.Value, "/var/run/", "/run/", 1)
		if isSameSocket || !argument.Extra && (isRepeat || argument.Origin.File == "") {
			continue
		}
		mayBeEqual := won.Computed || lost.Computed && !flags.BelongsToNode(flag.Name) && flag.Name != "hostname-override"
		findings = append(findings, finding.FlagOverridden.
			At(won.Origin, "%s comes later and overrides the template's %s (%s).", winner, flag, argument.Origin).
			About(finding.Flag(flag.Name)).CertainIf(!mayBeEqual && !m.start.FlagsFile.Holds(won)).
			Fixf("Remove it, or merge the two in the template."))
	}
	return findings
}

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
