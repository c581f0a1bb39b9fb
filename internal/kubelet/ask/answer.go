package ask

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// Verdict is what kubelet said.
type Verdict int

// The verdicts.
const (
	// NoAnswer means that the run shows nothing about the arguments or the configuration.
	NoAnswer Verdict = iota
	Accepted
	Refused
)

// Answer is kubelet's verdict, and for a refusal its cause.
type Answer struct {
	Verdict Verdict
	// Complaint is kubelet's own words, on one line.
	Complaint string
	// Flag, Field and Origin are what to blame, as far as the complaint shows it. The flag's name has no dashes.
	Flag, Field string
	Origin      pos.Origin
	// AboutMachine marks a refusal of the cgroups of the machine that ran kubelet, which a node may not share.
	AboutMachine bool
}

// Read takes all that kubelet printed, and its exit status.
func (q Question) Read(output string, status int) Answer {
	complaint := complaintIn(output)
	switch {
	case status != 1 && status != 2, complaint == "":
		return Answer{}
	case strings.Contains(complaint, "unable to load client CA file "+q.absentCA),
		strings.Contains(complaint, "cannot exit on lock file contention"):
		return Answer{Verdict: Accepted}
	}
	answer := Answer{Verdict: Refused, AboutMachine: strings.Contains(complaint, "cgroup v1")}
	answer.Complaint, answer.Origin.File = q.withOriginalPaths(complaint)
	q.blame(&answer)
	if strings.Contains(complaint, "unknown flag: ") && answer.Flag == "" {
		// A future kubelet lacks one of the flags that we added.
		return Answer{Complaint: answer.Complaint}
	}
	if answer.Flag == "manifest-url-header" {
		answer.Complaint = "invalid argument for --manifest-url-header"
	}
	return answer
}

// complaintIn finds the error that kubelet exited with, in any of the forms in which it prints one.
func complaintIn(output string) string {
	complaint := ""
	_, afterFailure, failed := strings.Cut(output, `"command failed" err=`)
	_, afterPanic, _ := strings.Cut("\n"+output, "\npanic: ")
	_, afterError, hasError := strings.Cut("\n"+output, "\nError: ")
	switch {
	case failed && strings.HasPrefix(afterFailure, "<"):
		complaint, _, _ = strings.Cut(afterFailure[1:], "\n >")
	case failed:
		quoted, _ := strconv.QuotedPrefix(afterFailure)
		complaint, _ = strconv.Unquote(quoted)
	case strings.HasPrefix(afterPanic, "non-positive interval for NewTicker"),
		strings.HasPrefix(afterPanic, "failed to merge global and in-flight KubeletConfiguration"):
		// These two panics are caused by a value. Any other may be the machine's fault.
		complaint, _, _ = strings.Cut(afterPanic, "\n")
	case hasError:
		complaint, _, _ = strings.Cut(afterError, "\n")
	default:
		complaint = jsonComplaintIn(output)
	}
	// A failed validation ends with a dump of the configuration's type.
	complaint, _, _ = strings.Cut(complaint, ", path: &TypeMeta")
	return strings.Join(strings.Fields(complaint), " ")
}

func jsonComplaintIn(output string) string {
	for line := range strings.Lines(output) {
		var entry struct{ Msg, Err string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "command failed" {
			return entry.Err
		}
	}
	return ""
}

// blame looks for the first word of the complaint that is a given flag, or a field or gate that somebody set.
func (q Question) blame(answer *Answer) {
	node := kubeletconfig.Merge(q.sources)
	config := node.Effective
	paths := map[string]string{}
	for path, setting := range config {
		if !setting.Default && !setting.Legacy {
			paths[strings.ToLower(strings.TrimPrefix(path, "featureGates."))] = path
		}
	}
	// These complaints do not name their flag or field.
	complaint := strings.NewReplacer(
		"node labels", "--node-labels", "invalid taint", "registerWithTaints", "Cipher suite", "tlsCipherSuites",
		"tls version", "tlsMinVersion", "pod logs path", "podLogsDir", "NewTicker", "logging.flushFrequency",
	).Replace(answer.Complaint)
	for _, word := range regexp.MustCompile(`[\w.-]+`).FindAllString(complaint, -1) {
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag {
			if flag, given := culprit(node.Flags, strings.ReplaceAll(name, "_", "-"), complaint); given {
				answer.Flag = flag.Name
				answer.Origin = flag.Origin
				return
			}
		}
		path, isSet := paths[strings.ToLower(strings.TrimSuffix(word, "."))]
		if isSet && (answer.Origin.File == "" || answer.Origin.File == config[path].File) {
			answer.Field = path
			answer.Origin = config[path].Origin
			return
		}
	}
}

// culprit picks among the flags of a name the one whose value the complaint quotes, or else the last.
func culprit(parsed []flags.Flag, name, complaint string) (last flags.Flag, given bool) {
	for _, flag := range parsed {
		if flag.Name != name {
			continue
		}
		parts := strings.FieldsFunc(flag.Value, func(r rune) bool { return r == ',' || r == '=' })
		isQuoted := func(part string) bool {
			return strings.Contains(complaint, `"`+flag.Value+`"`) || len(part) > 3 && strings.Contains(complaint, part)
		}
		if slices.ContainsFunc(parts, isQuoted) {
			return flag, true
		}
		last = flag
	}
	return last, last.Name != ""
}
