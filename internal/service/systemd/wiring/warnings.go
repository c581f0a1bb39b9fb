package wiring

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// notePolicy warns where kubelet would not come up by itself, or not stay up.
func (w wiring) notePolicy() {
	at := pos.Origin{File: w.Fragment}
	if w.s.StartAtBoot && !w.Index.StartsAtBoot(unit.KubeletName) {
		w.d.Note(finding.ServiceDisabled.
			At(at, "The unit is not enabled, so kubelet stays down after a reboot.").
			Possible().Fixf("Run systemctl enable kubelet."))
	}
	if !w.Restarts() {
		w.d.Note(finding.NoRestartPolicy.
			At(at, "Nothing restarts kubelet when it fails.").
			Fixf("Set Restart=always under [Service]."))
	}
	for _, wanted := range w.Lists["Wants"] {
		if wanted.Text == unit.RuntimeName(w.s.Runtime()) && !w.Index.Usable(wanted.Text) {
			w.d.Note(finding.RuntimeMissing.
				At(wanted.Origin, "The unit starts after %s, which is missing or masked.", wanted.Text).
				Possible().Fixf("Install the container runtime, or set runtime_service to its name."))
		}
	}
}

// maxIgnoredLines keeps a file of junk from burying the other findings.
const maxIgnoredLines = 20

// noteIgnoredLines warns once about each line of the unit and its drop-ins that systemd ignores.
func (w wiring) noteIgnoredLines() {
	// A file in UTF-16 gets one warning from noteMisreadFiles instead.
	isInUTF16 := func(line unit.Ignored) bool { return slices.Contains(w.UTF16, line.File) }
	lines := slices.DeleteFunc(slices.Clone(w.Ignored), isInUTF16)
	lines = slices.CompactFunc(lines, func(a, b unit.Ignored) bool { return a.Origin == b.Origin })
	for _, line := range lines[:min(len(lines), maxIgnoredLines)] {
		w.d.Note(finding.LineIgnored.At(line.Origin, "%s", line.Problem).Fixf("%s", line.Fix))
	}
}

// noteMisreadFiles finds what systemd passes over because of how a file was saved. It leaves out the flags file, which
// has findings of its own.
func (w wiring) noteMisreadFiles() {
	for _, flag := range w.Variables.Nameless {
		if !w.t.Files.Same(flag.File, w.s.FlagsFile) {
			w.d.Note(finding.FileMisread.
				At(flag.Origin, "systemd ignores this line with %s, because it sets no variable.", flag.Text).
				About(finding.Flag(strings.TrimPrefix(flag.Text, "--"))).
				Fixf("Move its flags into the value of a variable that the unit uses, such as KUBELET_EXTRA_ARGS."))
		}
	}
	for _, name := range w.Variables.Dropped {
		variable, culprit := cutNamePrefix(name.Text)
		if unit.IsVariableName(variable) && !w.t.Files.Same(name.File, w.s.FlagsFile) {
			w.d.Note(finding.FileMisread.
				At(name.Origin, "systemd does not set %s, because of %s before it.", variable, culprit).
				Fixf("Remove %s.", culprit))
		}
	}
	for _, file := range slices.Concat(w.UTF16, w.Variables.UTF16) {
		if !w.t.Files.Same(file, w.s.FlagsFile) {
			w.d.Note(finding.FileMisread.
				At(pos.Origin{File: file}, "systemd cannot read this file, because it is in UTF-16.").
				Fixf("Save it as UTF-8."))
		}
	}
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

// noteVolatileWiring warns if the flags arrive only through files that a reboot deletes.
func (w wiring) noteVolatileWiring() {
	if _, file := w.WithoutVolatileWiring(w.t, w.s.FlagsFile); file != "" {
		w.d.Note(finding.WiringVolatile.
			At(pos.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
			Fixf("Move it to %s, or %s.", unit.AdminDir, trace.Reinstall))
	}
}
