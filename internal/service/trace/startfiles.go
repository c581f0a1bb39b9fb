package trace

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// startFiles shows a script the guest's files as they will be when kubeadm starts the service.
type startFiles struct {
	t         *target.Target
	flagsFile string
}

var (
	// volatileFolders are filled anew at each boot, so what they hold today says nothing.
	volatileFolders = []string{"/dev", "/proc", "/run", "/sys", "/tmp"}
	usualDevices    = []string{"/dev/console", "/dev/kmsg", "/dev/null", "/dev/stderr", "/dev/stdout"}
	// A join writes the first two before it starts the service. Of the others, one is there at the first start
	// and the other at later starts.
	writtenByJoin = []string{target.ConfigFile, target.CACertificate}
	changedByJoin = []string{target.BootstrapKubeconfig, target.Kubeconfig}
)

func (f startFiles) Stat(name string) shell.File {
	if slices.Contains(usualDevices, name) {
		return shell.File{Kind: shell.Device, Path: name}
	}
	resolved, err := f.t.Files.Resolve(name)
	if err != nil {
		return shell.File{Path: path.Clean(name)}
	}
	// /var/run is a link to /run, which some images only get at boot.
	if f.t.Files.IsWithin(resolved, "/var/run") {
		resolved = strings.TrimPrefix(resolved, "/var")
	}
	holds := func(folder string) bool { return f.t.Files.IsWithin(resolved, folder) }
	file := shell.File{Path: resolved}
	switch {
	case slices.Contains(usualDevices, resolved):
		file.Kind = shell.Device
	case slices.Contains(volatileFolders, resolved):
		file.Kind = shell.Directory
	case slices.ContainsFunc(volatileFolders, holds) && !f.t.Files.Same(resolved, f.flagsFile):
	case slices.Contains(changedByJoin, path.Clean(name)) && !f.t.Files.Exists(target.Kubeconfig):
	default:
		f.describe(&file, path.Clean(name))
	}
	return file
}

func (f startFiles) describe(file *shell.File, name string) {
	info, err := f.t.Files.Stat(file.Path)
	isInside := func(other string) bool { return f.t.Files.IsWithin(other, name) }
	switch {
	case err == nil && info.Mode.IsDir():
		file.Kind = shell.Directory
	case err == nil && info.Mode.IsRegular():
		file.Kind = shell.Regular
		file.Executable = f.t.Files.IsExecutable(file.Path)
		file.Empty = info.Size == 0
	case !tree.IsAbsent(err):
	case slices.Contains(writtenByJoin, name):
		file.Kind = shell.Regular
	case slices.ContainsFunc(writtenByJoin, isInside):
		file.Kind = shell.Directory
	default:
		file.Kind = shell.Absent
	}
}

func (f startFiles) Read(name string) (string, error) {
	content, err := f.t.Files.ReadFile(name)
	return string(content), err
}

func (f startFiles) Glob(pattern string) ([]string, bool) {
	folder := f.Stat(path.Dir(pattern)).Path
	isInFolder := func(name string) bool { return path.Dir(name) == folder }
	joinFiles := slices.Concat(writtenByJoin, changedByJoin)
	if slices.Contains(volatileFolders, folder) || slices.ContainsFunc(joinFiles, isInFolder) {
		return nil, false
	}
	matches, err := f.t.Files.Glob(pattern)
	return matches, err == nil
}
