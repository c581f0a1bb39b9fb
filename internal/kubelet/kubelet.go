// Package kubelet asks the kubelet program what it is and what it accepts, and
// finds the kubelet that is running.
package kubelet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Find returns the kubelet that the options point to.
func Find(t *target.Target, kubeletPath, installPath string) (string, error) {
	if kubeletPath != "" {
		if LacksExecuteBit(t, kubeletPath) {
			return "", fmt.Errorf("kubelet_path: %s is not executable; run chmod +x on it", kubeletPath)
		}
		if !t.Files.IsExecutable(kubeletPath) {
			return "", fmt.Errorf("kubelet_path: there is no kubelet program at %s; "+
				"install kubelet first, or correct the path", kubeletPath)
		}
		return kubeletPath, nil
	}
	if found := t.FindProgram("kubelet", installPath); found != "" {
		return found, nil
	}
	return "", fmt.Errorf("kubelet is not in %s or on PATH; install kubelet first, or set kubelet_path", installPath)
}

// provingAge is how long a kubelet must live not to count as part of a crash loop.
const provingAge = 3 * time.Second

// Working returns the kubelet that is running and staying up, or nil. If one has
// only just started, it waits to see whether that one exits.
func Working(ctx context.Context, t *target.Target, program string) (*process.Process, error) {
	if !t.Booted {
		return nil, nil
	}
	// A kubelet that was started before the service was pointed at another file has the usual name.
	for _, name := range slices.Compact([]string{t.Files.Base(program), t.Files.Executable("kubelet")}) {
		found, err := process.Find(name)
		if err != nil {
			return nil, err
		}
		for _, candidate := range found {
			if !onlyAnswers(candidate.Args) && Survives(ctx, candidate, provingAge) {
				return &candidate, context.Cause(ctx)
			}
		}
	}
	return nil, nil
}

// onlyAnswers reports whether a kubelet was started just to answer a question.
func onlyAnswers(args []string) bool {
	isValidating := slices.Contains(args, "--exit-on-lock-contention=true") && slices.Contains(args, "--lock-file=")
	return isValidating || flags.OnlyAsk(args)
}

// Survives waits until a process has reached an age, and reports whether it did.
func Survives(ctx context.Context, p process.Process, age time.Duration) bool {
	hasExited := func() bool { return !process.Alive(p.PID) }
	return !process.Await(ctx, age-time.Since(p.Started), hasExited)
}
