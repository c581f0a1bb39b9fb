package judge

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// judgeFlagsFile holds today's command line against today's file, on a service that does deliver the canary.
func judgeFlagsFile(s *start.Start) wiringResult {
	file := s.FlagsFile
	lost := flags.Missing(file.Meant, flags.Texts(s.Command.Args))
	var fault finding.Finding
	switch {
	case file.Malformed != "":
		fault = finding.FlagsFileUnreadable.At(file.Origin, "The flags file is malformed: %s.", file.Malformed).
			Fixf("Correct the file, or have kubeadm write it again.")
	case len(lost) > 0:
		verb := "do"
		if len(lost) == 1 {
			verb = "does"
		}
		cause, fix := likelyCause(file, lost)
		fault = finding.FlagsFileMangled.At(file.Origin, "%s %s not reach kubelet as written, because of %s.",
			text.Some(lost), verb, cause).Fixf("%s", fix)
	default:
		return wired()
	}
	if slices.ContainsFunc(lost, flags.IsPlain) {
		return notWired(fault.About(finding.AnyFlag))
	}
	if s.Predicted && file.Malformed == "" {
		return wired() // The join blames each argument of the template.
	}
	return wired(fault.Possible())
}

// likelyCause names what in the file most likely trips its reader.
func likelyCause(file start.FlagsFile, lost []string) (cause, fix string) {
	lines := strings.Split(string(file.Content), "\n")
	lineAt := func(number int) string {
		if number < 1 || number > len(lines) {
			return ""
		}
		return lines[number-1]
	}
	switch {
	case text.Oddity(file.Content) != "":
		return "the file's " + text.Oddity(file.Content), "Save it as UTF-8 without a byte-order mark."
	case strings.HasPrefix(strings.TrimSpace(lineAt(file.Line)), "export"):
		return `the word "export"`, "Remove that word."
	case strings.HasSuffix(lineAt(file.Line-1), `\`):
		return "the backslash that ends the line above", "Remove that backslash."
	case strings.Contains(strings.Join(lost, ""), `\`):
		return "its backslashes", "Use forward slashes, or put the value in kubelet's configuration file."
	case strings.Contains(lineAt(file.Line), `" #`):
		return "the comment after the value", "Move the comment to a line of its own."
	}
	return "the way that it is quoted or continued",
		"Write it as kubeadm does, on one line: " + flags.Variable + `="--name=value ...".`
}
