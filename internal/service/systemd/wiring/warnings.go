package wiring

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// policyFindings warns where kubelet would not come up by itself, or not stay up.
func (l loaded) policyFindings(s spec.Spec) []finding.Finding {
	var found []finding.Finding
	at := pos.Origin{File: l.Fragment}
	if s.StartAtBoot && !l.Index.StartsAtBoot(unit.KubeletName) {
		found = append(found, finding.ServiceDisabled.
			At(at, "The unit is not enabled, so kubelet stays down after a reboot.").
			Possible().Fixf("Run systemctl enable kubelet."))
	}
	if !l.Restarts() {
		found = append(found, finding.NoRestartPolicy.
			At(at, "Nothing restarts kubelet when it fails.").
			Fixf("Set Restart=always under [Service]."))
	}
	for _, wanted := range l.Lists["Wants"] {
		if wanted.Text == unit.RuntimeName(s.Runtime()) && !l.Index.Usable(wanted.Text) {
			found = append(found, finding.RuntimeMissing.
				At(wanted.Origin, "The unit starts after %s, which is missing or masked.", wanted.Text).
				Possible().Fixf("Install the container runtime, or set runtime_service to its name."))
		}
	}
	return found
}

// maxIgnoredLines keeps a file of junk from burying the other findings.
const maxIgnoredLines = 20

// ignoredLines warns once about each line of the unit and its drop-ins that systemd ignores.
func (l loaded) ignoredLines() []finding.Finding {
	var found []finding.Finding
	var previous pos.Origin
	for _, line := range l.Ignored {
		// A file in UTF-16 gets one warning from misreadFiles instead.
		if line.Origin == previous || slices.Contains(l.UTF16, line.File) {
			continue
		}
		previous = line.Origin
		found = append(found, finding.LineIgnored.At(line.Origin, "%s", line.Problem).Fixf("%s", line.Fix))
	}
	return found[:min(len(found), maxIgnoredLines)]
}

// misreadFiles finds what systemd passes over because of how a file was saved. It leaves out the flags file, which
// has findings of its own.
func (l loaded) misreadFiles(t *target.Target, s spec.Spec) []finding.Finding {
	var found []finding.Finding
	for _, flag := range l.Variables.Nameless {
		if !t.Files.Same(flag.File, s.FlagsFile) {
			found = append(found, finding.FileMisread.
				At(flag.Origin, "systemd ignores this line with %s, because it sets no variable.", flag.Text).
				About(finding.Flag(strings.TrimPrefix(flag.Text, "--"))).
				Fixf("Move its flags into the value of a variable that the unit uses, such as KUBELET_EXTRA_ARGS."))
		}
	}
	for _, name := range l.Variables.Dropped {
		variable, culprit := cutNamePrefix(name.Text)
		if unit.IsVariableName(variable) && !t.Files.Same(name.File, s.FlagsFile) {
			found = append(found, finding.FileMisread.
				At(name.Origin, "systemd does not set %s, because of %s before it.", variable, culprit).
				Fixf("Remove %s.", culprit))
		}
	}
	for _, file := range slices.Concat(l.UTF16, l.Variables.UTF16) {
		if !t.Files.Same(file, s.FlagsFile) {
			found = append(found, finding.FileMisread.
				At(pos.Origin{File: file}, "systemd cannot read this file, because it is in UTF-16.").
				Fixf("Save it as UTF-8."))
		}
	}
	return found
}

// cutNamePrefix takes off a variable's name what editors and shell habits put before it, and describes that.
func cutNamePrefix(name string) (variable, description string) {
	if rest, found := strings.CutPrefix(name, "\ufeff"); found {
		return strings.TrimSpace(rest), "the byte-order mark"
	}
	if rest, found := strings.CutPrefix(name, "export"); found {
		return strings.TrimSpace(rest), `the word "export"`
	}
	return "", ""
}

// volatileWiring warns if the flags arrive only through files that a reboot deletes.
func (l loaded) volatileWiring(t *target.Target, s spec.Spec) []finding.Finding {
	_, file := l.WithoutVolatileWiring(t, s.FlagsFile)
	if file == "" {
		return nil
	}
	return []finding.Finding{finding.WiringVolatile.
		At(pos.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
		Fixf("Move it to %s, or %s.", unit.AdminDir, trace.Reinstall)}
}
