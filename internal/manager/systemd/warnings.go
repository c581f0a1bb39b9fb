package systemd

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

func (l loaded) policyFindings(s spec.Spec) []report.Finding {
	var found []report.Finding
	at := flags.Origin{File: l.Fragment}
	if s.StartAtBoot && !l.enabled() {
		found = append(found, report.ServiceDisabled.Warnf(at, "The unit is not enabled, so kubelet stays down after a reboot.").Fixf("Run systemctl enable kubelet."))
	}
	if !l.restarts() {
		found = append(found, report.NoRestartPolicy.Warnf(at, "Nothing restarts kubelet when it fails.").Fixf("Set Restart=always under [Service]."))
	}
	for _, wanted := range l.Lists["Wants"] {
		if wanted.Text == runtimeUnit(s) && !l.index.Usable(wanted.Text) {
			found = append(found, report.RuntimeMissing.Warnf(wanted.Origin, "The unit starts after %s, which is missing or masked.", wanted.Text).
				Fixf("Install the container runtime, or set runtime_service to its name."))
		}
	}
	return found
}

func (l loaded) extraArgsFindings(g *guest.Guest, d manager.Definition) []report.Finding {
	var found []report.Finding
	history := l.environment.History[extraArgsVariable]
	for i, assigned := range history {
		meant := unit.SplitVariable(assigned.Text)
		if d.Reach != manager.Kubelet || len(flags.Missing(meant, flags.Texts(d.Args))) == 0 {
			continue
		}
		if winner := history[len(history)-1]; i < len(history)-1 {
			found = append(found, report.ExtraArgsMasked.Warnf(winner.Origin, "This %s= replaces the one at %s, so kubelet never gets %s.",
				extraArgsVariable, assigned.Origin, report.Show(meant...)).Fixf("Move those arguments to this line, or delete it."))
		} else {
			found = append(found, report.ExtraArgsUnread.Warnf(assigned.Origin, "The command at %s does not pass on $%s, so kubelet never gets %s.",
				d.Origin, extraArgsVariable, report.Show(meant...)).Fixf("Add $%s to the end of that ExecStart=.", extraArgsVariable))
		}
	}
	for _, name := range extraArgsFiles {
		content, _ := g.Files.ReadFile(name)
		line := findExtraArgs(string(content), l.index.Release)
		if strings.TrimSpace(line.Value) != "" && !l.reads(g, name) && d.Reach == manager.Kubelet {
			found = append(found, report.ExtraArgsUnread.Warnf(flags.Origin{File: name, Line: line.Line}, "The unit never reads this file, so kubelet never gets %s.", line.Value).
				Fixf("Move the arguments to the file that the unit reads, or add EnvironmentFile=-%s in a drop-in.", name))
		}
	}
	return found
}

// misreadFiles finds what systemd passes over because of how a file was saved. The flags file has findings of its own.
func (l loaded) misreadFiles(g *guest.Guest, s spec.Spec) []report.Finding {
	var found []report.Finding
	isFlagsFile := func(name string) bool { return g.Files.Same(name, s.FlagsFile) }
	for _, name := range l.environment.Dropped {
		for prefix, what := range map[string]string{"\ufeff": "the byte-order mark", "export": `the word "export"`} {
			if variable := strings.TrimSpace(strings.TrimPrefix(name.Text, prefix)); unit.IsVariableName(variable) && !isFlagsFile(name.File) {
				found = append(found, report.FileMisread.Warnf(name.Origin, "systemd does not set %s, because of %s before it.", variable, what).
					Fixf("Remove %s.", what))
			}
		}
	}
	for _, name := range slices.Concat(l.UTF16, slices.DeleteFunc(slices.Clone(l.environment.UTF16), isFlagsFile)) {
		found = append(found, report.FileMisread.Warnf(flags.Origin{File: name}, "systemd cannot read this file, because it is in UTF-16.").Fixf("Save it as UTF-8."))
	}
	return found
}

// maskedEdits finds flags that others added to a sound command after our override had copied it.
func (l loaded) maskedEdits(g *guest.Guest, d manager.Definition) []report.Finding {
	if d.Reach != manager.Kubelet || !isOverride(d.Origin.File) || len(l.Replaced) == 0 {
		return nil
	}
	theirs := l.Replaced[len(l.Replaced)-1]
	masked := flags.Missing(flags.Texts(theirs.Args(l.environment)), flags.Texts(d.Args))
	if len(masked) == 0 || !l.isSound(g, theirs, d.Program) {
		return nil
	}
	return []report.Finding{report.EditMasked.Warnf(theirs.Origin, "%s holds an older copy of this command, so kubelet never gets %s.", d.Origin.File, report.Show(masked...)).
		Fixf("To copy it afresh, %s.", manager.Reinstall)}
}

// withoutVolatileWiring returns the guest as a reboot leaves it, and a file under
// /run, if the flags arrive only through such files. Generators write theirs again.
func (l loaded) withoutVolatileWiring(g *guest.Guest, s spec.Spec) (rebooted *guest.Guest, file string) {
	reboot := plan.New(g)
	for _, name := range append([]string{l.Fragment}, l.DropIns...) {
		if strings.HasPrefix(name, "/run/") && !strings.HasPrefix(name, "/run/systemd/generator") && reboot.Add(plan.File{Path: name, Absent: true}) == nil {
			file = name
		}
	}
	passesFlags := func(l loaded) bool { return l.reads(g, s.FlagsFile) && mentions(l.command(g), flags.Variable) }
	if file == "" || !passesFlags(l) {
		return g, ""
	}
	if after, err := load(reboot.After); err != nil || passesFlags(after) {
		return g, ""
	}
	return reboot.After, file
}
