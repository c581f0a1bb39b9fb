package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

var flagAfterBreak = lazy.Regexp(`[\r\n]\s*(--[a-z]|-v=)`)

// lineBreaks finds a command that was written over several lines where that is not
// allowed. Windows splits a binPath only at spaces and tabs, so kubelet gets the breaks.
func lineBreaks(p *pass) {
	for _, word := range p.Command.Args {
		if strings.ContainsAny(word.Text, "\r\n") {
			p.add(finding.LineBreak.At(word.Origin,
				"kubelet gets a line break as part of the argument %s.", text.Show(word.Text)).
				About(finding.AnyFlag).HarmlessIf(!flagAfterBreak().MatchString(word.Text)).
				Fixf("Write the command on one line, with spaces between the arguments."))
		}
	}
}

// argumentSyntax finds arguments that kubelet would refuse, or would read otherwise than was meant.
func argumentSyntax(p *pass) {
	for _, flag := range p.Command.Flags() {
		var fault finding.Finding
		subjects := []finding.Subject{finding.Flag(flag.Name)}
		switch {
		case flag.Name == "" && flag.Computed:
			continue // It may well turn out to be a flag.
		case flag.Name == "" && flag.Value == "":
			fault = finding.EmptyArgument.At(flag.Origin, "kubelet gets an empty argument, and will not start.").
				Fixf("Remove the empty quotes. If it comes from ${NAME}, write $NAME.")
		case flag.Name == "":
			subjects = append(subjects, finding.Value(flag.Value))
			fault = finding.StrayWord.At(flag.Origin,
				"kubelet gets %s, which is not a flag, and will not start.", text.Show(flag.Value)).
				Fixf("Remove it, or join it to its flag as --name=value, with quotes if it has a space.")
		case flag.OnlyAsks():
			fault = finding.FlagRejected.At(flag.Origin, "With %s, kubelet prints an answer and exits.", flag).Fixf("Remove it.")
		case flag.LacksValue():
			fault = finding.FlagLacksValue.At(flag.Origin,
				"--%s has no value of its own, so kubelet takes the next flag for it or does not start.", flag.Name).
				Fixf("Write --%s=VALUE.", flag.Name)
		case flag.HoldsAnother():
			fault = finding.JoinedFlags.At(flag.Origin,
				"%s is one argument, so kubelet takes the second flag for part of the first.", text.Show(flag.Args...)).
				Fixf("Part them with a plain space outside any quotes, or make each an item of its own.")
		case flag.Value == `""` || flag.Value == "''":
			isFatal := slices.Contains([]string{"enforce-node-allocatable", "resolv-conf", "eviction-hard"}, flag.Name)
			fault = finding.LiteralQuotes.At(flag.Origin,
				"--%s gets two quote characters as its value, not an empty one.", flag.Name).HarmlessIf(!isFatal).
				Fixf("Write --%s= with nothing after it.", flag.Name)
		default:
			continue
		}
		fault.StopsKubelet = fault.Rule.Level == finding.Error && fault.Certainty == finding.Certain
		if fault.Rule == finding.EmptyArgument && p.Service.Today.Scripted && p.FlagsFile.Content == nil {
			fault = fault.Pending() // It may be what the script makes of flags that kubeadm has yet to write.
		}
		p.add(fault.About(subjects...))
	}
}
