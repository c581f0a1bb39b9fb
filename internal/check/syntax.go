package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// argumentSyntax finds arguments that kubelet would refuse, or would read otherwise than was meant.
func argumentSyntax(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	for _, flag := range s.Command.Flags() {
		word := s.Command.Args[flag.Index]
		if flag.Name == "" && word.Computed {
			continue // It may well turn out to be a flag.
		}
		for _, fault := range syntaxOf(flag, word.Origin) {
			fault.StopsKubelet = fault.Rule.Level == finding.Error && fault.Certainty == finding.Certain
			if fault.Rule == finding.EmptyArgument && s.Service.Today.Scripted && s.FlagsFile.Content == nil {
				fault = fault.Pending() // It may be what the script makes of flags that kubeadm has yet to write.
			}
			findings = append(findings, fault.About(subjectsOf(flag)...))
		}
	}
	return findings
}

func syntaxOf(flag flags.Flag, at pos.Origin) []finding.Finding {
	switch {
	case flag.Name == "" && flag.Value == "":
		return one(finding.EmptyArgument.At(at, "kubelet gets an empty argument, and will not start.").
			Fixf("Remove the empty quotes. If it comes from ${NAME}, write $NAME."))
	case flag.Name == "":
		return one(finding.StrayWord.At(at,
			"kubelet gets %s, which is not a flag, and will not start.", text.Show(flag.Value)).
			Fixf("Remove it, or join it to its flag as --name=value, with quotes if it has a space."))
	case flag.OnlyAsks():
		return one(finding.FlagRejected.At(at, "With %s, kubelet prints an answer and exits.", flag).Fixf("Remove it."))
	case flag.LacksValue():
		return one(finding.FlagLacksValue.At(at,
			"--%s has no value of its own, so kubelet takes the next flag for it or does not start.", flag.Name).
			Fixf("Write --%s=VALUE.", flag.Name))
	case flag.HoldsAnother():
		return one(finding.JoinedFlags.At(at,
			"%s is one argument, so kubelet takes the second flag for part of the first.", text.Show(flag.Args...)).
			Fixf("Part them with a plain space outside any quotes, or make each an item of its own."))
	case flag.Value == `""` || flag.Value == "''":
		isFatal := slices.Contains([]string{"enforce-node-allocatable", "resolv-conf", "eviction-hard"}, flag.Name)
		return one(finding.LiteralQuotes.At(at,
			"--%s gets two quote characters as its value, not an empty one.", flag.Name).HarmlessIf(!isFatal).
			Fixf("Write --%s= with nothing after it.", flag.Name))
	}
	return nil
}

// subjectsOf returns a flag by its name, and a stray word by its text.
func subjectsOf(flag flags.Flag) []finding.Subject {
	if flag.Name == "" && flag.Value != "" {
		return []finding.Subject{finding.AnyFlag, finding.Value(flag.Value)}
	}
	return []finding.Subject{finding.Flag(flag.Name)}
}
