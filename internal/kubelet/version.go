package kubelet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Version is as in v1.34.3. It is empty if it is not known.
type Version string

// Minor returns the 34 of v1.34.3, or 0 if the version is not known.
func (v Version) Minor() int {
	digits, _, _ := strings.Cut(strings.TrimPrefix(string(v), "v1."), ".")
	minor, _ := strconv.Atoi(digits)
	return minor
}

// Patch returns the 3 of v1.34.3, or 0 if it is not known.
func (v Version) Patch() int {
	var minor, patch int
	_, _ = fmt.Sscanf(string(v), "v1.%d.%d", &minor, &patch)
	return patch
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
	version, _ := t.Files.Examine(program, VersionStamp)
	return Version(version)
}

// VersionStamp asks a program's file for that version.
var VersionStamp = tree.Question{Name: "version", Answer: findStamp}

func findStamp(content *io.SectionReader) string {
	const longestText, limit = 64, 1 << 30
	stamp := regexp.MustCompile(`^\x00(` + versionPattern + `)\x00`)
	var version string
	tree.Search(content, limit, longestText, func(window []byte) bool {
		// A plain search for the prefix is many times faster than the pattern on 100 MB.
		for at := 1; at < len(window); at++ {
			distance := bytes.Index(window[at:], []byte("v1."))
			if distance < 0 {
				break
			}
			at += distance
			if window[at-1] != 0 {
				continue
			}
			if match := stamp.FindSubmatch(window[at-1 : min(at+longestText, len(window))]); match != nil {
				version = string(match[1])
				return true
			}
		}
		return false
	})
	return version
}
