package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// LauncherPath is where the guest program is installed. Packer asks before the Spec is complete.
func (s Spec) LauncherPath(style tree.Style) string {
	system := target.Linux
	if style.IsWindows() {
		system = target.Windows
	}
	return style.Path(cmp.Or(s.InstallPath, system.InstallPath), style.Executable(version.Program))
}

// Complete fills in the defaults that depend on the guest, and reads the
// configuration files that options name.
func (s Spec) Complete(t *target.Target) (Spec, error) {
	s.InstallPath = cmp.Or(s.InstallPath, t.OS.InstallPath)
	s.FlagsFile = cmp.Or(s.FlagsFile, target.FlagsFile)
	s.LogDirectory = cmp.Or(s.LogDirectory, "/var/log/kubelet")
	var problems []error
	for _, option := range []struct {
		name string
		path *string
	}{
		{"install_path", &s.InstallPath}, {"kubelet_path", &s.KubeletPath}, {"nssm_path", &s.NSSMPath},
		{"flags_file", &s.FlagsFile}, {"unit_directory", &s.UnitDirectory}, {"log_directory", &s.LogDirectory},
	} {
		switch path := *option.path; {
		case path == "":
		case !t.Files.IsAbs(path):
			problems = append(problems, fmt.Errorf("%s: %s is not an absolute path on this guest", option.name, path))
		case strings.ContainsAny(path, t.OS.ForbiddenInPaths) || strings.HasPrefix(path, `\\`):
			problems = append(problems,
				fmt.Errorf(`%s: %s must be on a local drive, without any of "%%*?<>|`, option.name, path))
		default:
			*option.path = t.Files.Path(path)
		}
	}
	problems = append(problems,
		s.KubeletConfig.load("kubelet_config", kubeletconfig.ParseDropIn),
		s.ExpectedConfig.load("expected_config", kubeletconfig.Parse))
	return s, errors.Join(problems...)
}

// load reads the user's file. It is an input to this run, so it is not under root.
func (d *Document) load(option string, parse func([]byte) (kubeletconfig.Document, error)) error {
	if d.Path == "" {
		return nil
	}
	content, err := ReadInput(d.Path)
	if err == nil {
		d.Document, err = parse(content)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", option, d.Path, err)
	}
	return nil
}

// ReadInput reads a file of this machine that the user named, within the usual limits.
func ReadInput(name string) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil, fmt.Errorf("%w %s: it is a FIFO or a pipe; save its content as a file", tree.ErrRefused, name)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return tree.New(tree.Style{Drive: filepath.VolumeName(absolute)}, "").ReadFile(absolute)
}

// ReadText is ReadInput for a text file in any encoding that editors save.
func ReadText(name string) (string, error) {
	content, err := ReadInput(name)
	if err != nil {
		return "", err
	}
	return text.Decode(content)
}
