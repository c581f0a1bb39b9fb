package ask

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

var (
	fatalLine = lazy.Regexp(`"command failed"|^Error: |^panic: `)
	errorLine = lazy.Regexp(`^[EF]\d{4} [^\]]*\] (.*)|kubeletsvc: (waiting for .*)`)
)

// LastComplaint returns the reason that kubelet last gave for exiting, from the end of its log, or "".
func LastComplaint(log string) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(log, "\r", "")), "\n")
	for i, line := range slices.Backward(lines) {
		if fatalLine().MatchString(line) {
			if complaint := complaintIn(strings.Join(lines[i:], "\n")); complaint != "" {
				return complaint
			}
			return line
		}
		// Some faults, such as a container manager that cannot start, end kubelet after an ordinary error line.
		if match := errorLine().FindStringSubmatch(line); match != nil {
			return match[1] + match[2]
		}
	}
	return ""
}
