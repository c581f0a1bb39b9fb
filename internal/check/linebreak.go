package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

var flagAfterBreak = lazy.Regexp(`[\r\n]\s*(--[a-z]|-v=)`)

// lineBreaks finds a command that was written over several lines where that is not
// allowed. Windows splits a binPath only at spaces and tabs, so kubelet gets the breaks.
func lineBreaks(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	for _, word := range s.Command.Args {
		if !strings.ContainsAny(word.Text, "\r\n") {
			continue
		}
		hidesFlag := flagAfterBreak().MatchString(word.Text)
		findings = append(findings, finding.LineBreak.At(word.Origin,
			"kubelet gets a line break as part of the argument %s.", text.Show(word.Text)).
			About(finding.AnyFlag).HarmlessIf(!hidesFlag).
			Fixf("Write the command on one line, with spaces between the arguments."))
	}
	return findings
}
