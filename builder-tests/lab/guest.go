package lab

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// Guest is a machine with a kubelet and the guest program on it. Paths are
// written as on Linux; on Windows they are on drive C:.
type Guest interface {
	// Path maps a guest's path to this machine.
	Path(name string) string
	// Kubeletsvc runs the guest program, or another build of it, with additions to its environment.
	Kubeletsvc(t testing.TB, program string, env []string, args ...string) Output
	// Service starts or stops kubelet, as kubeadm would.
	Service(t testing.TB, action string)
	// Listing describes every file and service that a probe must leave as it is.
	Listing(t testing.TB) []string
	Reboot(t testing.TB)
	// PackerSource is the body of a null source that connects, and AnsibleVars the same for an inventory.
	PackerSource() string
	AnsibleVars() map[string]any
}

// Program is where every guest has the guest program.
const Program = "/lab/kubeletsvc"

// Result runs the guest program, and checks that its exit status fits its result.
func Result(t testing.TB, g Guest, args ...string) report.Result {
	t.Helper()
	return ParseResult(t, g.Kubeletsvc(t, Program, nil, append(args, "--format=json")...))
}

// ParseResult reads the output of a run with --format=json.
func ParseResult(t testing.TB, out Output) report.Result {
	t.Helper()
	var result report.Result
	require.NoError(t, json.Unmarshal([]byte(out.Stdout), &result), "%s", out)
	require.Equal(t, result.ExitStatus(), out.Status, "%s", out)
	return result
}

// ListFiles describes the files under some folders of root, without those whose path holds a word to skip.
func ListFiles(t testing.TB, root string, dirs []string, skip ...string) []string {
	t.Helper()
	var lines []string
	for _, dir := range dirs {
		require.NoError(t, filepath.WalkDir(root+dir+"/", func(path string, entry fs.DirEntry, err error) error {
			name := strings.TrimPrefix(path, root)
			isSkipped := slices.ContainsFunc(skip, func(word string) bool { return strings.Contains(name, word) })
			if isSkipped || os.IsNotExist(err) {
				return nil
			}
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			detail, _ := os.Readlink(path)
			if info.Mode().IsRegular() && info.Size() > 1<<20 {
				detail = fmt.Sprint(info.Size())
			} else if info.Mode().IsRegular() {
				detail = fmt.Sprintf("%.6x", sha256.Sum256([]byte(Get(t, path))))
			}
			lines = append(lines, fmt.Sprint(name, " ", info.Mode(), " ", detail))
			return nil
		}))
	}
	return lines
}
