package kubelet

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Version is as in v1.34.3. It is empty if it is not known.
type Version string

// Minor returns the 34 of v1.34.3, or 0 if the version is not known.
func (v Version) Minor() int {
	digits, _, _ := strings.Cut(strings.TrimPrefix(string(v), "v1."), ".")
	minor, _ := strconv.Atoi(digits)
	return minor
}

const versionPattern = `v1\.\d\d\.\d+(?:[-+][\w.+-]{1,30})?`

// PrintedVersion asks the program for its version.
func PrintedVersion(ctx context.Context, run process.Runner, program string) Version {
	output, _ := run(ctx, program, "--version") // A program that fails prints no version.
	_, rest, _ := strings.Cut(output, "Kubernetes ")
	return Version(regexp.MustCompile("^" + versionPattern).FindString(rest))
}

// StampedVersion finds the version that a Kubernetes build links into its programs, without running them.
func StampedVersion(t *target.Target, program string) Version {
	file, err := t.Files.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	const (
		window      = 1 << 20
		longestText = 64
		limit       = 1 << 30
	)
	stamp := regexp.MustCompile(`^(` + versionPattern + `)\x00`)
	reader := bufio.NewReaderSize(io.LimitReader(file, limit), window)
	for {
		chunk, err := reader.Peek(window)
		// A plain search for the prefix is many times faster than the pattern on 100 MB.
		for at := 0; ; at++ {
			distance := bytes.Index(chunk[at:], []byte("v1."))
			if distance < 0 {
				break
			}
			at += distance
			if at == 0 || chunk[at-1] != 0 {
				continue
			}
			if match := stamp.FindSubmatch(chunk[at:min(at+longestText, len(chunk))]); match != nil {
				return Version(match[1])
			}
		}
		if err != nil {
			return ""
		}
		_, _ = reader.Discard(window - longestText) // The windows overlap, so that no stamp is cut in two.
	}
}
