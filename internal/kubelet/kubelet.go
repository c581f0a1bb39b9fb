// Package kubelet asks the kubelet program what it is and what it accepts, and
// finds the kubelet that is running.
package kubelet

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

// Find returns the kubelet that the options point to.
func Find(g *guest.Guest, kubeletPath, installPath string) (string, error) {
	if kubeletPath != "" {
		if !g.Files.IsExecutable(kubeletPath) {
			return "", fmt.Errorf("kubelet_path: there is no kubelet program at %s; install kubelet first, or correct the path", kubeletPath)
		}
		return kubeletPath, nil
	}
	if found := g.FindProgram("kubelet", installPath); found != "" {
		return found, nil
	}
	return "", fmt.Errorf("kubelet is not in %s or on PATH; install kubelet first, or set kubelet_path", installPath)
}

// Minor returns the 34 of v1.34.3, or 0 if it cannot tell.
func Minor(g *guest.Guest, program string) int {
	if g.Run != nil {
		if output, err := g.Run(context.TODO(), program, "--version"); err == nil {
			return minorIn([]byte(output))
		}
	}
	// An image tree's programs are never run, but the version is stamped into them.
	file, err := g.Files.Open(program)
	if err != nil {
		return 0
	}
	defer file.Close()
	const window, overlap, limit = 1 << 20, 64, 1 << 30
	reader := bufio.NewReaderSize(io.LimitReader(file, limit), window)
	for {
		chunk, err := reader.Peek(window)
		if minor := minorIn(chunk); minor != 0 || err != nil {
			return minor
		}
		_, _ = reader.Discard(window - overlap)
	}
}

var versionPatterns = []*regexp.Regexp{
	regexp.MustCompile(`Kubernetes v1\.(\d\d)\.\d`),
	regexp.MustCompile(`\x00v1\.(\d\d)\.\d+(?:[-+][\w.+-]{1,30})?\x00`),
}

func minorIn(data []byte) int {
	for _, pattern := range versionPatterns {
		if match := pattern.FindSubmatch(data); match != nil {
			minor, _ := strconv.Atoi(string(match[1]))
			return minor
		}
	}
	return 0
}

// Rejection is a flag that kubelet refuses, and its reason.
type Rejection struct {
	Flag   flags.Flag
	Reason string
}

// maxRejections bounds how often kubelet is run.
const maxRejections = 10

// Rejects lists the flags that this kubelet would stop at.
func Rejects(g *guest.Guest, program string, parsed []flags.Flag) []Rejection {
	var rejections []Rejection
	minor := -1
	candidates := slices.DeleteFunc(slices.Clone(parsed), func(flag flags.Flag) bool {
		removedIn := flags.RemovedIn(flag.Name)
		if removedIn != 0 && minor < 0 {
			minor = Minor(g, program)
		}
		if removedIn != 0 && minor >= removedIn {
			rejections = append(rejections, Rejection{flag, fmt.Sprintf("it was removed in 1.%d, and this kubelet is 1.%d", removedIn, minor)})
			return true
		}
		// A later --version=false would turn the check into a real start.
		return flag.Name == "" || flag.Name == "version" || flag.LacksValue()
	})
	for g.Run != nil && len(candidates) > 0 && len(rejections) < maxRejections {
		// --version comes first, where no other flag can take it for a value.
		args := []string{"--version"}
		for _, flag := range candidates {
			args = append(args, flag.Args...)
		}
		output, err := g.Run(context.TODO(), program, args...)
		culprit := blamed(candidates, output)
		if err == nil || culprit < 0 {
			break
		}
		rejections = append(rejections, Rejection{candidates[culprit], reasonIn(output)})
		candidates = slices.Delete(candidates, culprit, culprit+1)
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
	named := func(flag flags.Flag) bool { return flag.Name == strings.ReplaceAll(match[1]+match[2], "_", "-") }
	if exact := slices.IndexFunc(candidates, func(flag flags.Flag) bool {
		return named(flag) && strings.Contains(match[0], `"`+flag.Value+`\"`)
	}); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(candidates, named)
}

func reasonIn(output string) string {
	reason, _, _ := strings.Cut(output[complaint.FindStringIndex(output)[0]:], "\n")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(reason), `"`), `\"`, `"`)
}

// provingAge is how long a kubelet must live not to count as part of a crash loop.
const provingAge = 3 * time.Second

// Working returns the kubelet that is running and staying up, or nil. It waits
// for a young one to prove itself or exit.
func Working(g *guest.Guest, program string) (*process.Process, error) {
	if !g.Booted {
		return nil, nil
	}
	found, err := process.Find(program)
	for _, candidate := range found {
		exited := func() bool { return !process.Alive(candidate.PID) }
		if !flags.OnlyAsk(candidate.Args) && !process.Await(context.TODO(), provingAge-time.Since(candidate.Started), exited) {
			return &candidate, nil
		}
	}
	return nil, err
}
