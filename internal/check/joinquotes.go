package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// blameMangledArguments replaces the warning about the flags file with one for each argument that is changed on its
// way. kubeadm writes that file, so all that the user can correct is the argument.
func blameMangledArguments(s *start.Snapshot, findings []report.Finding) []report.Finding {
	at := slices.IndexFunc(findings, func(finding report.Finding) bool {
		return finding.Code == report.FlagsFileMangled && !isError(finding)
	})
	if at < 0 {
		return findings
	}
	received := flags.Texts(s.Command.Args)
	lost := flags.Missing(s.FlagsFile.Meant, received)
	var blamed []report.Finding
	for _, argument := range s.Join.Arguments {
		// Templates such as OpenStack's put single quotes around a placeholder, and rely on systemd to remove them.
		isOnlyUnquoted := slices.Contains(received, strings.ReplaceAll(argument.String(), "'", ""))
		isPiece := func(piece string) bool { return strings.Contains(argument.String(), piece) }
		if slices.ContainsFunc(lost, isPiece) && !isOnlyUnquoted {
			blamed = append(blamed, report.FlagsFileMangled.Warnf(argument.Origin,
				"The value of --%s does not reach kubelet as written.", argument.Name).
				Fixf("Avoid quotes, backslashes and dollar signs in it, or set its field with a patch."))
		}
	}
	return slices.Concat(findings[:at], blamed, findings[at+1:])
}
