package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// argumentSyntax finds arguments that kubelet would refuse, or would read otherwise than was meant.
func argumentSyntax(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, flag := range s.Command.Flags() {
		for _, finding := range syntaxOf(flag, s.Command.Args[flag.Index].Origin) {
			finding.StopsKubelet = finding.Severity == report.Error
			findings = append(findings, finding)
		}
	}
	return findings
}

func syntaxOf(flag flags.Flag, at pos.Origin) []report.Finding {
	switch {
	case flag.Name == "" && flag.Value == "":
		return one(report.EmptyArgument.Errorf(at, "kubelet gets an empty argument, and will not start.").
			Fixf("Remove the empty quotes. If it comes from ${NAME}, write $NAME."))
	case flag.Name == "":
		return one(report.StrayWord.Errorf(at,
			"kubelet gets %s, which is not a flag, and will not start.", report.Show(flag.Value)).
			Fixf("Remove it, or join it to its flag as --name=value, with quotes if it has a space."))
	case flag.OnlyAsks():
		return one(report.FlagRejected.Errorf(at, "With %s, kubelet prints an answer and exits.", flag).Fixf("Remove it."))
	case flag.LacksValue():
		return one(report.FlagLacksValue.Errorf(at,
			"--%s has no value of its own, so kubelet takes the next flag for it or does not start.", flag.Name).
			Fixf("Write --%s=VALUE.", flag.Name))
	case flag.HoldsAnother():
		return one(report.JoinedFlags.Warnf(at,
			"%s is one argument, so kubelet takes the second flag for part of the first.", report.Show(flag.Args...)).
			Fixf("Part them with a plain space outside any quotes, or make each an item of its own."))
	case flag.Value == `""` || flag.Value == "''":
		isFatal := slices.Contains([]string{"enforce-node-allocatable", "resolv-conf", "eviction-hard"}, flag.Name)
		return one(report.LiteralQuotes.Warnf(at,
			"--%s gets two quote characters as its value, not an empty one.", flag.Name).ErrorIf(isFatal).
			Fixf("Write --%s= with nothing after it.", flag.Name))
	}
	return nil
}
