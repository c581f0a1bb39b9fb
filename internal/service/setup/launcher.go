// Package setup builds the files that more than one manager installs.
package setup

import (
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Launcher returns the launcher's files, for a manager that cannot read the
// flags file itself. The service must run LauncherPath with "launch settingsPath".
func Launcher(
	t *target.Target, s spec.Spec, agent manager.Agent, settingsPath string, defaultArgs []string,
) ([]resource.Item, error) {
	program, err := agent()
	if err != nil {
		return nil, fmt.Errorf("reading this program, to install it as the launcher: %w", err)
	}
	if err := checkArchitecture(t, s.KubeletPath, program); err != nil {
		return nil, err
	}
	items, configArgs, err := KubeletConfig(t, s, nil)
	if err != nil {
		return nil, err
	}
	settings := launcher.Settings{
		Kubelet:     s.KubeletPath,
		FlagsFile:   s.FlagsFile,
		DefaultArgs: slices.Concat(defaultArgs, configArgs),
		ExtraArgs:   s.ExtraArgs,
		Environment: s.Environment,
		Log: logfile.Log{
			Path:     t.Files.Path(s.LogDirectory, launcher.LogName),
			MaxBytes: int64(s.LogMaxSizeMB) << 20,
			MaxFiles: s.LogMaxFiles,
		},
	}
	return append(items,
		resource.Dir{Path: s.LogDirectory, Mode: 0o755},
		resource.File{Path: s.LauncherPath(t.Files.Style), Content: program, Mode: 0o755},
		settingsFile(settingsPath, settings),
	), nil
}

// settingsFile is secret, because the environment may hold a proxy's password.
func settingsFile(path string, settings launcher.Settings) resource.File {
	return resource.File{
		Path:    path,
		Content: settings.Encode(),
		Mode:    0o600,
		Secret:  true,
		Redact: func(content []byte) string {
			actual, err := launcher.ParseSettings(content)
			if err != nil {
				return "(unreadable)\n"
			}
			return string(actual.Redacted().Encode())
		},
		Means: func(content []byte) bool {
			actual, err := launcher.ParseSettings(content)
			return err == nil && actual.Equivalent(settings)
		},
	}
}
