package manager

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/logfile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Launcher returns the launcher's files, for a manager that cannot read the
// flags file itself. The service must run LauncherPath with "launch settingsPath".
func Launcher(g *guest.Guest, s spec.Spec, settingsPath string, defaultArgs []string) ([]plan.Item, error) {
	program, err := guest.OwnProgram()
	if err != nil {
		return nil, fmt.Errorf("reading this program, to install it as the launcher: %w", err)
	}
	items, configArgs, err := KubeletConfig(g, s, nil)
	if err != nil {
		return nil, err
	}
	settings := launcher.Settings{
		Version: launcher.FormatVersion, Kubelet: s.KubeletPath, FlagsFile: s.FlagsFile,
		DefaultArgs: slices.Concat(defaultArgs, configArgs), ExtraArgs: s.ExtraArgs, Environment: s.Environment,
		Log: logfile.Log{Path: g.Files.Path(s.LogDirectory, "kubelet.err.log"), MaxBytes: int64(s.LogMaxSizeMB) << 20, MaxFiles: s.LogMaxFiles},
	}
	return append(items,
		plan.Dir{Path: s.LogDirectory, Mode: 0o755},
		plan.File{Path: s.LauncherPath(g.Files.Style), Content: program, Mode: 0o755},
		plan.File{
			Path: settingsPath, Content: settings.Encode(), Mode: 0o600, Secret: true,
			Redact: func(content []byte) string {
				if actual, err := launcher.ParseSettings(content); err == nil {
					return string(actual.Redacted().Encode())
				}
				return "(unreadable)\n"
			},
			Means: func(content []byte) bool {
				actual, err := launcher.ParseSettings(content)
				return err == nil && actual.Equivalent(settings)
			},
		}), nil
}

// KubeletConfig returns the drop-in for kubelet_config, and the argument that
// makes kubelet read it. kubelet takes one --config-dir, so one in extra_args
// or among the present arguments is used.
func KubeletConfig(g *guest.Guest, s spec.Spec, present []string) (items []plan.Item, args []string, err error) {
	if !s.KubeletConfig.IsSet() {
		return nil, nil, nil
	}
	dir := flags.Meaning(s.ExtraArgs).Value("config-dir")
	if dir == "" {
		// Not beside config.yaml, because kubeadm reset empties that folder.
		dir = cmp.Or(flags.Meaning(present).Value("config-dir"), g.Files.Path("/etc/kubernetes/kubelet.conf.d"))
		args = []string{"--config-dir=" + dir}
	}
	content, err := s.KubeletConfig.DropIn()
	return []plan.Item{plan.File{
		Path: g.Files.Path(dir, "50-kubeletsvc.conf"), Content: content, Mode: 0o644,
		Secret: slices.Contains(s.KubeletConfig.Names(), "staticPodURLHeader"),
	}}, args, err
}

func (d *Definition) followLauncher(g *guest.Guest, s spec.Spec, settingsPath string) error {
	d.Launcher, d.Inputs = true, append(d.Inputs, settingsPath)
	content, err := g.Files.ReadFile(settingsPath)
	if err != nil && !tree.IsAbsent(err) {
		return err
	}
	var settings launcher.Settings
	if err == nil {
		settings, err = launcher.ParseSettings(content)
	}
	if err != nil {
		d.Fail(report.ServiceBroken.Errorf(flags.Origin{File: settingsPath}, "The launcher cannot use its settings: %v.", err).
			Fixf("To write them again, %s.", Reinstall))
		return nil
	}
	d.Inputs, d.Logs = append(d.Inputs, settings.FlagsFile), append(d.Logs, settings.Log.Path)
	source := string(content)
	d.Cause = report.FlagsLost.Errorf(settingsOrigin(settingsPath, source, "flags_file"),
		"The launcher reads %s, not %s.", settings.FlagsFile, s.FlagsFile).Fixf("Use the same flags_file as the install did, or %s.", Reinstall)

	var file flags.File
	content, err = g.Files.ReadFile(settings.FlagsFile)
	if err == nil {
		file, err = flags.ParseFile(content)
	}
	if err != nil && !tree.IsAbsent(err) {
		d.Fail(report.FlagsFileUnreadable.Errorf(flags.Origin{File: settings.FlagsFile}, "The launcher will not start kubelet on this file: %v.", err).
			Fixf("Correct the file, or have kubeadm write it again."))
		return nil
	}
	words := flags.Words(flags.Origin{File: settings.FlagsFile, Line: file.Line}, settings.Args(file.Args)...)
	placeEach(words[:len(settings.DefaultArgs)], settingsOrigin(settingsPath, source, "default_args"))
	placeEach(words[len(words)-len(settings.ExtraArgs):], settingsOrigin(settingsPath, source, "extra_args"))
	if d.Program = settings.Kubelet; !g.Files.IsExecutable(d.Program) {
		d.Fail(report.KubeletMissing.Errorf(settingsOrigin(settingsPath, source, "kubelet"), "The launcher runs %s, but there is no such program.", d.Program).
			Fixf("Put kubelet there, or set kubelet_path and %s.", Reinstall))
		return nil
	}
	s.KubeletPath = settings.Kubelet
	d.arrive(g, s, words)
	return nil
}

func settingsOrigin(path, source, key string) flags.Origin {
	return flags.Origin{File: path, Line: text.LineOf(source, `"`+key+`":`)}
}

// placeEach gives a list's items the lines after its key, where the file has them.
func placeEach(words []flags.Word, key flags.Origin) {
	for i := range words {
		words[i].Origin = flags.Origin{File: key.File, Line: key.Line + 1 + i}
	}
}
