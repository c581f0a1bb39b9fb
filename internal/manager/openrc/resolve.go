package openrc

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

func (m Manager) Resolve(g *guest.Guest, s spec.Spec) (manager.Definition, error) {
	content, err := g.Files.ReadFile(scriptPath)
	if tree.IsAbsent(err) {
		return manager.Missing(m.Name()), nil
	} else if err != nil {
		return manager.Definition{}, err
	}
	d := manager.Definition{Manager: m.Name(), Exists: true, Origin: flags.Origin{File: scriptPath}, Inputs: []string{scriptPath}}
	interpreter, _, _ := strings.Cut(string(content), "\n")
	if !g.Files.IsExecutable(scriptPath) || strings.HasSuffix(interpreter, "\r") || !strings.HasPrefix(interpreter, "#!") {
		d.Fail(report.ServiceBroken.Errorf(d.Origin, "The init script cannot be run: it must be executable, begin with #! and have LF line ends.").
			Fixf("Correct it, or %s.", manager.Reinstall))
		return d, nil
	}

	// conf.d is sourced first, and the runlevel's own file replaces it.
	declared := declarations{values: map[string]flags.Word{}, depends: map[string][]flags.Word{}}
	var scripts manager.Scripts
	for _, name := range []string{"/etc/conf.d/kubelet.default", "/etc/conf.d/kubelet"} {
		if settings, err := g.Files.ReadFile(name); err == nil {
			declared.read(name, string(settings))
			scripts, d.Inputs = append(scripts, manager.Script{Origin: flags.Origin{File: name}, Text: string(settings)}), append(d.Inputs, name)
			break
		} else if !tree.IsAbsent(err) {
			return d, err
		}
	}
	// Our script sets every part of the command, so what conf.d assigned before does not matter.
	var ignored manager.Scripts
	if len(scripts) > 0 && strings.Contains(string(content), ownCommand) && onlyAssigns(scripts[0].Text, s.FlagsFile) {
		declared.opaque, ignored = flags.Origin{}, scripts
	}
	declared.read(scriptPath, string(content))
	scripts = append(scripts, manager.Script{Origin: flags.Origin{File: scriptPath}, Text: string(content)})

	d.Origin = cmp.Or(declared.values["command_args"].Origin, declared.values["command"].Origin, d.Origin)
	d.Cause = blame(s, scripts, d.Origin)
	d.Logs = slices.DeleteFunc([]string{declared.values["output_log"].Text, declared.values["error_log"].Text}, func(log string) bool { return !path.IsAbs(log) })
	if command, ok := declared.command(); ok && strings.Contains(interpreter, "openrc-run") {
		err = d.Follow(g, s, command[0], flags.Words(d.Origin, command[1:]...))
	} else {
		d.Program, d.Origin = scriptPath, cmp.Or(declared.opaque, d.Origin)
		d.Wrap(g, append(scripts, manager.ReadScripts(g, declared.values["command"].Text)...))
	}
	declared.check(g, s, &d)
	noteIgnoredFlags(&d, ignored)
	return d, err
}

func (d *declarations) command() ([]string, bool) {
	line := d.values["command"].Text + " " + d.values["command_args"].Text
	if d.values["supervisor"].Text != "" {
		line += " " + d.values["command_args_foreground"].Text
	} else {
		line += " " + d.values["command_args_background"].Text
	}
	words, ok := d.split(line)
	return words, ok && d.opaque.File == "" && d.values["command"].Text != "" && len(words) > 0 && d.values["chroot"].Text == ""
}

func blame(s spec.Spec, scripts manager.Scripts, command flags.Origin) report.Finding {
	if at, found := scripts.Mention(path.Base(s.FlagsFile)); found {
		return report.FlagsLost.Errorf(at, "The script names %s, but its flags do not come through to kubelet.", s.FlagsFile).
			Fixf("To have the launcher read the file instead, %s.", manager.Reinstall)
	}
	return report.FlagsLost.Errorf(command, "The script starts kubelet without reading %s.", s.FlagsFile).
		Fixf("To have the launcher read it at each start, %s.", manager.Reinstall)
}

func (d *declarations) check(g *guest.Guest, s spec.Spec, definition *manager.Definition) {
	at := flags.Origin{File: scriptPath}
	if links, _ := g.Files.Glob("/etc/runlevels/*/" + guest.Service); len(links) == 0 && s.StartAtBoot {
		definition.Note(report.ServiceDisabled.Warnf(at, "The service is in no runlevel, so kubelet stays down after a reboot.").Fixf("Run rc-update add kubelet default."))
	}
	if d.values["supervisor"].Text == "" || d.values["supervisor"].Text == "supervise-daemon" && d.values["respawn_max"].Text != "0" {
		definition.Note(report.NoRestartPolicy.Warnf(at, "OpenRC does not keep restarting kubelet when it fails.").
			Fixf("Set supervisor=supervise-daemon, respawn_max=0 and respawn_delay=5."))
	}
	for _, kind := range []string{"need", "want"} {
		added := d.values["rc_"+kind]
		for _, service := range slices.Concat(d.depends[kind], flags.Words(added.Origin, strings.Fields(added.Text)...)) {
			isRuntime := slices.Contains([]string{s.Runtime(), "containerd", "crio", "docker"}, service.Text)
			if !isRuntime || g.Files.Exists("/etc/init.d/"+service.Text) {
				continue
			}
			finding := report.RuntimeMissing.Warnf(service.Origin, "The service depends on %s, which has no init script.", service.Text).
				Fixf("Install the container runtime, or set runtime_service to its name.")
			if kind == "need" {
				definition.Fail(finding.ErrorIf(true))
			} else {
				definition.Note(finding)
			}
		}
	}
}
