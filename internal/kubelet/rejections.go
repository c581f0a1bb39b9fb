package kubelet

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Rejection is a flag that kubelet refuses, and its reason.
type Rejection struct {
	Flag   flags.Flag
	Reason string
}

// maxRejections bounds how often kubelet is run.
const maxRejections = 10

// Rejects lists the flags whose name or syntax this kubelet refuses. It runs kubelet
// with --version, which exits as soon as the flags are parsed on any system.
func Rejects(ctx context.Context, run process.Runner, program string, parsed []flags.Flag) []Rejection {
	// A later --version=false would turn the question into a real start.
	candidates := slices.DeleteFunc(slices.Clone(parsed), func(flag flags.Flag) bool {
		return flag.Name == "" || flag.Name == "version" || flag.LacksValue()
	})
	var rejections []Rejection
	for len(candidates) > 0 && len(rejections) < maxRejections {
		// --version comes first, where no other flag can take it for a value.
		args := []string{"--version"}
		for _, flag := range candidates {
			args = append(args, flag.Args...)
		}
		output, err := run(ctx, program, args...)
		culprit := blamed(candidates, output)
		if err == nil || culprit < 0 {
			break
		}
		rejections = append(rejections, Rejection{candidates[culprit], reasonIn(output)})
		candidates = slices.Delete(candidates, culprit, culprit+1)
	}
	return rejections
}

var complaint = lazy.Regexp(
	`unknown flag: --([^\s"\\]+)|invalid argument .* for \\?"(?:-\w, )?--([\w-]+)\\?" flag`)

// blamed returns the index of the flag that kubelet's output names, or -1.
func blamed(candidates []flags.Flag, output string) int {
	match := complaint().FindStringSubmatch(output)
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
	reason, _, _ := strings.Cut(output[complaint().FindStringIndex(output)[0]:], "\n")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(reason), `"`), `\"`, `"`)
}
