package openrc

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Resolve evaluates the init script and its settings as openrc-run would at the next start.
func (m Manager) Resolve(t *target.Target, s spec.Spec) (trace.Definition, error) {
	content, err := t.Files.ReadFile(scriptPath)
	if tree.IsAbsent(err) {
		return trace.Missing(m.Name()), nil
	}
	if err != nil {
		return trace.Definition{}, err
	}
	script := trace.Script{Origin: pos.Origin{File: scriptPath}, Text: string(content)}
	d := trace.Definition{Manager: m.Name(), Exists: true, Origin: script.Origin, Inputs: []string{scriptPath}}
	firstLine, _, _ := strings.Cut(script.Text, "\n")
	if !t.Files.IsExecutable(scriptPath) || strings.HasSuffix(firstLine, "\r") || !strings.HasPrefix(firstLine, "#!") {
		const message = "The init script cannot be run: it must be executable, begin with #! and have LF line ends."
		d.Fail(finding.ServiceBroken.At(d.Origin, message).Fixf("Correct it, or %s.", trace.Reinstall))
		return d, nil
	}
	settings, err := readSettings(t)
	if err != nil {
		return d, err
	}
	scripts := append(slices.Clone(settings), script)

	r := newRun(t, s)
	r.load(script, settings)
	r.start()
	d.Origin = cmp.Or(r.setting("command_args").Origin, r.setting("command").Origin, d.Origin)
	d.Cause = blame(s, scripts, d.Origin)
	d.Logs = r.logs()
	noteHooks(t, &d, scripts)
	if err := r.follow(&d, scripts); err != nil {
		return d, err
	}
	r.checkDependencies(&d)
	r.checkPolicy(&d)
	noteCarriageReturns(&d, scripts)
	if d.Launcher {
		noteIgnoredFlags(&d, settings)
	} else {
		d.NoteUnusedFlags(s, r.sh)
	}
	return d, nil
}

// follow turns the end of the run into the definition's reach.
func (r *run) follow(d *trace.Definition, scripts trace.Scripts) error {
	if r.sh.WhyUnknown.Text == "" && r.obstacle.Text == "" {
		followed := *d
		if err := followed.FollowLaunch(r.t, r.s, r.sh); err != nil {
			return err
		}
		// Following the command can meet a new unknown.
		if r.sh.WhyUnknown.Text == "" {
			*d = followed
			d.NoteJoinFiles(r.t, scripts)
			// The launcher reads the flags file itself, so the init script cannot mangle a value.
			d.Scripted = d.Scripted || !d.Launcher && d.Reach == trace.Kubelet
			return nil
		}
	}
	d.Program = scriptPath
	d.Wrap(r.t, slices.Concat(scripts, trace.ReadScripts(r.t, r.setting("command").Text)))
	if unknown := r.sh.WhyUnknown; unknown.Text != "" {
		d.WhyUnknown = unknown.Text
		d.Origin = cmp.Or(unknown.Origin, d.Origin)
		return nil
	}
	if appears := slices.IndexFunc(r.sh.Missing, r.mayAppear); appears >= 0 {
		d.WhyUnknown = r.sh.Missing[appears] + ", missing so far"
		d.Origin = cmp.Or(r.obstacle.Origin, d.Origin)
		return nil
	}
	d.Scripted = true
	d.Fail(finding.ServiceBroken.
		At(cmp.Or(r.obstacle.Origin, d.Origin), "OpenRC cannot start the service, because %s.", r.obstacle.Text).
		Fixf("Correct that line, or supply what it names."))
	return nil
}

func blame(s spec.Spec, scripts trace.Scripts, command pos.Origin) finding.Finding {
	if at, found := scripts.Mention(path.Base(s.FlagsFile)); found {
		return finding.FlagsLost.
			At(at, "The script names %s, but its flags do not come through to kubelet.", s.FlagsFile).
			Fixf("To have the launcher read the file instead, %s.", trace.Reinstall)
	}
	return finding.FlagsLost.At(command, "The script starts kubelet without reading %s.", s.FlagsFile).
		Fixf("To have the launcher read it at each start, %s.", trace.Reinstall)
}

func (r *run) logs() []string {
	logs := []string{r.setting("output_log").Text, r.setting("error_log").Text}
	return slices.DeleteFunc(logs, func(log string) bool { return !path.IsAbs(log) })
}

// checkPolicy warns of a service that would not come back after a reboot or a crash.
func (r *run) checkPolicy(d *trace.Definition) {
	at := pos.Origin{File: scriptPath}
	if links, _ := r.t.Files.Glob("/etc/runlevels/*/" + target.Service); len(links) == 0 && r.s.StartAtBoot {
		d.Note(finding.ServiceDisabled.At(at, "The service is in no runlevel, so kubelet stays down after a reboot.").
			Possible().Fixf("Run rc-update add kubelet default."))
	}
	supervisor := r.setting("supervisor").Text
	givesUp := supervisor == "" || supervisor == superviseDaemon && r.setting("respawn_max").Text != "0"
	if givesUp && r.isLoaded {
		d.Note(finding.NoRestartPolicy.At(at, "OpenRC does not keep restarting kubelet when it fails.").
			Fixf("Set supervisor=supervise-daemon, respawn_max=0 and respawn_delay=5."))
	}
}
