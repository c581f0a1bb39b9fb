package wiring

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// lost starts a finding that says why kubeadm's flags do not arrive.
var lost = finding.FlagsLost.At

// blame follows the flags from their file to the variable and on to the command, and names the first line at which
// they would be lost. The caller reports the finding only if they are lost.
func (w wiring) blame() finding.Finding {
	if !w.Reads(w.s.FlagsFile) {
		return w.blameUnreadFile()
	}
	if origin, isUnset := w.Variables.UnsetAt[flags.Variable]; isUnset {
		return lost(origin, "UnsetEnvironment= removes %s after the flags file has set it.", flags.Variable).
			Fixf("Take that name off this line.")
	}
	value := w.Variables.Values[flags.Variable]
	if value.File != "" && !w.t.Files.Same(value.File, w.s.FlagsFile) {
		const message = "This file is read after %s and sets %s again, which replaces kubeadm's flags."
		return lost(value.Origin, message, w.s.FlagsFile, flags.Variable).
			Fixf("Delete this line. Your own flags belong in %s.", unit.ExtraArgsVariable)
	}
	return w.blameCommand()
}

// blameCommand explains how a command loses the flags, though their variable is set.
func (w wiring) blameCommand() finding.Finding {
	at := w.Main.Origin
	switch {
	case !w.Main.Expands():
		return lost(at, `The ":" before the program turns off variables, so kubelet gets the text %s.`, unit.FlagsReference).
			Fixf(`Remove the ":".`)
	case w.t.Files.Program(w.Main.Program) != "kubelet" && w.Main.Mentions(flags.Variable):
		return lost(at, "%s is given kubeadm's flags but does not pass them on to kubelet.", w.Main.Program).
			Fixf(`Make it run kubelet with "$@", or %s.`, trace.Reinstall)
	case w.Main.Mentions(flags.Variable):
		const message = "The command has %s in braces or inside another word, " +
			"so the flags do not become arguments of their own."
		return lost(at, message, flags.Variable).Fixf("Write %s as a word of its own, without braces.", unit.FlagsReference)
	}
	for _, earlier := range slices.Backward(w.Replaced) {
		if earlier.Mentions(flags.Variable) {
			const message = "This ExecStart= replaces the one at %s and leaves out %s."
			return lost(at, message, earlier.Origin, unit.FlagsReference).
				Fixf("Add %s to this line, or %s.", unit.FlagsReference, trace.Reinstall)
		}
	}
	return lost(at, "The unit reads %s, but this ExecStart= does not use %s.", w.s.FlagsFile, unit.FlagsReference).
		Fixf("Add %s to this line, or %s.", unit.FlagsReference, trace.Reinstall)
}

// blameUnreadFile explains why the unit does not read the flags file.
func (w wiring) blameUnreadFile() finding.Finding {
	rightLine := "EnvironmentFile=-" + w.s.FlagsFile
	fileName := path.Base(w.s.FlagsFile)
	for _, file := range slices.Backward(w.DroppedFiles) {
		if w.t.Files.Same(file.Text, w.s.FlagsFile) {
			const message = "This empty EnvironmentFile= cancels the one at %s, which reads kubeadm's flags."
			return lost(file.DroppedAt, message, file.Origin).Fixf("Delete this line, or put %s after it.", rightLine)
		}
	}
	for _, unread := range w.Unread {
		line := text.LineOf(unread.Text, fileName)
		isProse := unread.IsComment && !strings.Contains(unread.Text, "EnvironmentFile")
		if line == 0 || isProse {
			continue
		}
		at := pos.Origin{File: unread.File, Line: max(unread.Line, line)}
		if unread.HiddenBy != "" {
			const message = "This file has the same name as %s, so it hides that drop-in, which reads kubeadm's flags."
			return lost(pos.Origin{File: unread.HiddenBy}, message, at).
				Fixf("Delete it or give it another name, or %s.", trace.Reinstall)
		}
		return lost(at, "The line that would read kubeadm's flags %s.", unread.Why).Fixf("%s", unread.Fix)
	}
	for _, file := range w.EnvironmentFiles {
		isMisspelt := text.Closest(file.Text, []string{w.s.FlagsFile}) != ""
		if isMisspelt || path.Base(file.Text) == fileName {
			return lost(file.Origin, "The unit reads %s, but kubeadm writes %s.", file.Text, w.s.FlagsFile).
				Fixf("Change this line to %s.", rightLine)
		}
	}
	missing := rightLine
	if !w.Main.Mentions(flags.Variable) {
		missing += fmt.Sprintf(" under [Service] and %s to this ExecStart=", unit.FlagsReference)
	}
	return lost(w.Main.Origin, "Nothing in the unit or its drop-ins reads %s.", w.s.FlagsFile).
		Fixf("Add %s, or %s.", missing, trace.Reinstall)
}
