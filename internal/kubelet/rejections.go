package kubelet

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Rejection is a flag that kubelet refuses, and its reason.
type Rejection struct {
	Flag   flags.Flag
	Reason string
}

// maxRejections bounds how often kubelet is run.
const maxRejections = 10

// Ask returns a kubelet's version, and the flags at which it would stop. run is nil if it cannot be run.
func Ask(ctx context.Context, t *target.Target, run process.Runner, program string, parsed []flags.Flag) (Version, []Rejection) {
	// A later --version=false would turn the question into a real start.
	candidates := slices.DeleteFunc(slices.Clone(parsed), func(flag flags.Flag) bool {
		return flag.Name == "" || flag.Name == "version" || flag.LacksValue()
	})
	var version Version
	var rejections []Rejection
	for run != nil && len(rejections) < maxRejections {
		// --version comes first, where no other flag can take it for a value.
		args := []string{"--version"}
		for _, flag := range candidates {
			args = append(args, flag.Args...)
		}
		output, err := run(ctx, program, args...)
		if err == nil {
			version = printedVersion(output)
			break
		}
		culprit := blamed(candidates, output)
		if culprit < 0 {
			break
		}
		rejections = append(rejections, Rejection{candidates[culprit], reasonIn(output)})
		candidates = slices.Delete(candidates, culprit, culprit+1)
	}
	if version == "" {
		version = StampedVersion(t, program)
	}
	return version, withRemovedFlags(rejections, parsed, version.Minor())
}

// withRemovedFlags adds the flags that this version no longer has, for which we have a better reason than kubelet's.
func withRemovedFlags(rejections []Rejection, parsed []flags.Flag, minor int) []Rejection {
	for _, flag := range parsed {
		removedIn := flags.RemovedIn(flag.Name)
		if removedIn == 0 || minor < removedIn {
			continue
		}
		rejections = slices.DeleteFunc(rejections, func(r Rejection) bool { return r.Flag.Index == flag.Index })
		reason := fmt.Sprintf("it was removed in 1.%d, and this kubelet is 1.%d", removedIn, minor)
		rejections = append(rejections, Rejection{flag, reason})
	}
	return rejections
}

var complaint = regexp.MustCompile(`unknown flag: --([^\s"\\]+)|invalid argument .* for \\?"(?:-\w, )?--([\w-]+)\\?" flag`)

// blamed returns the index of the flag that kubelet's output names, or -1.
func blamed(candidates []flags.Flag, output string) int {
	match := complaint.FindStringSubmatch(output)
	if match == nil {
		return -1
	}
	isNamed := func(flag flags.Flag) bool { return flag.Name == strings.ReplaceAll(match[1]+match[2], "_", "-") }
	isQuoted := func(flag flags.Flag) bool { return isNamed(flag) && strings.Contains(match[0], `"`+flag.Value+`\"`) }
	if exact := slices.IndexFunc(candidates, isQuoted); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(candidates, isNamed)
}

func reasonIn(output string) string {
	reason, _, _ := strings.Cut(output[complaint.FindStringIndex(output)[0]:], "\n")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(reason), `"`), `\"`, `"`)
}
