package install

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// argsFile is an environment file in which we edit the KUBELET_EXTRA_ARGS line and nothing else.
type argsFile struct {
	// path has its links followed, so that we edit the file and keep the link.
	path    string
	content string
	mode    fs.FileMode
	exists  bool
	// line has no name if the file does not set the variable.
	line unit.Assignment
	// release is the version of the systemd that reads the file.
	release int
}

// isSpecialFile reports whether a path leads to something that must never be written as a file, such as /dev/null. In
// an unbooted tree the devices are missing, so their folder tells.
func isSpecialFile(t *target.Target, name string) bool {
	resolved, err := t.Files.Resolve(name)
	if err != nil {
		return false
	}
	for _, folder := range []string{"/dev", "/proc", "/sys"} {
		if t.Files.IsWithin(resolved, folder) {
			return true
		}
	}
	info, err := t.Files.Stat(resolved)
	return err == nil && !info.Mode.IsRegular()
}

func readArgsFile(t *target.Target, name string) (argsFile, error) {
	resolved, err := t.Files.Resolve(name)
	if err != nil {
		return argsFile{}, err
	}
	f := argsFile{path: resolved, mode: 0o644, release: unit.Release(t.Files)}
	info, err := t.Files.Stat(resolved)
	if tree.IsAbsent(err) {
		return f, nil
	}
	content, err := t.Files.ReadFile(resolved)
	if err != nil {
		return f, err
	}
	if _, err := unit.ParseEnvironmentFile(string(content), f.release); err != nil || text.Oddity(content) != "" {
		return f, fmt.Errorf("systemd cannot read all of %s; save it as UTF-8 without a byte-order mark", name)
	}
	f.exists = true
	f.mode = info.Mode
	f.content = string(content)
	f.line = unit.FindExtraArgs(f.content, f.release)
	return f, nil
}

func (f argsFile) hasLine() bool { return f.line.Name != "" }

// lineText returns the line as it is written, or "" if there is none.
func (f argsFile) lineText() string { return f.content[f.line.Start:f.line.End] }

func (f argsFile) args() []string { return unit.SplitVariable(f.line.Value) }

// with returns the file with this KUBELET_EXTRA_ARGS line. An empty line deletes the present one.
func (f argsFile) with(line string) resource.File {
	return resource.File{Path: f.path, Content: []byte(f.contentWith(line)), Mode: f.mode, Redact: f.redact}
}

func (f argsFile) contentWith(line string) string {
	if !f.hasLine() {
		return addLine(f.content, line)
	}
	before := f.content[:f.line.Start]
	after := f.content[f.line.End:]
	if line == "" {
		after = strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
	}
	return before + line + after
}

// addLine puts the line at the end of a file if it can. A last line that ends in a backslash or inside a quote would
// swallow it, so in such a file it goes first.
func addLine(content, line string) string {
	ended := content
	if ended != "" && !strings.HasSuffix(ended, "\n") {
		ended += "\n"
	}
	appended := ended + line + "\n"
	// In the oldest releases even a comment swallows the next line, so a place that works there works in all.
	const oldestRelease = 0
	found := unit.FindExtraArgs(appended, oldestRelease)
	if found.Name != "" && found.Start == len(ended) {
		return appended
	}
	return line + "\n" + content
}

// redact shows only our line in a diff, because the other lines may hold a proxy's password.
func (f argsFile) redact(content []byte) string {
	found := unit.FindExtraArgs(string(content), f.release)
	return "# only " + unit.ExtraArgsVariable + " is shown\n" + string(content[found.Start:found.End]) + "\n"
}
