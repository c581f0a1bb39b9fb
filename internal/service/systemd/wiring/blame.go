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
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// lost starts a finding that says why kubeadm's flags do not arrive.
var lost = finding.FlagsLost.At

// blame follows the flags from their file to the variable and on to the command, and names the first line at which
// they would be lost. The caller reports the finding only if they are lost.
func (l loaded) blame(t *target.Target, s spec.Spec, command unit.Command) finding.Finding {
	if !l.Reads(t, s.FlagsFile) {
		return l.blameUnreadFile(t, s, command)
	}
	if origin, isUnset := l.Variables.UnsetAt[flags.Variable]; isUnset {
		return lost(origin, "UnsetEnvironment= removes %s after the flags file has set it.", flags.Variable).
			Fixf("Take that name off this line.")
	}
	value := l.Variables.Values[flags.Variable]
	if value.File != "" && !t.Files.Same(value.File, s.FlagsFile) {
		const message = "This file is read after %s and sets %s again, which replaces kubeadm's flags."
		return lost(value.Origin, message, s.FlagsFile, flags.Variable).
			Fixf("Delete this line. Your own flags belong in %s.", unit.ExtraArgsVariable)
	}
	return l.blameCommand(t, s, command)
}

// blameCommand explains how a command loses the flags, though their variable is set.
func (l loaded) blameCommand(t *target.Target, s spec.Spec, command unit.Command) finding.Finding {
	at := command.Origin
	switch {
	case !command.Expands():
		return lost(at, `The ":" before the program turns off variables, so kubelet gets the text %s.`, unit.FlagsReference).
			Fixf(`Remove the ":".`)
	case t.Files.Program(command.Program) != "kubelet" && unit.Mentions(command, flags.Variable):
		return lost(at, "%s is given kubeadm's flags but does not pass them on to kubelet.", command.Program).
			Fixf(`Make it run kubelet with "$@", or %s.`, trace.Reinstall)
	case unit.Mentions(command, flags.Variable):
		const message = "The command has %s in braces or inside another word, " +
			"so the flags do not become arguments of their own."
		return lost(at, message, flags.Variable).Fixf("Write %s as a word of its own, without braces.", unit.FlagsReference)
	}
	for _, earlier := range slices.Backward(l.Replaced) {
		if unit.Mentions(earlier, flags.Variable) {
			const message = "This ExecStart= replaces the one at %s and leaves out %s."
			return lost(at, message, earlier.Origin, unit.FlagsReference).
				Fixf("Add %s to this line, or %s.", unit.FlagsReference, trace.Reinstall)
		}
	}
	return lost(at, "The unit reads %s, but this ExecStart= does not use %s.", s.FlagsFile, unit.FlagsReference).
		Fixf("Add %s to this line, or %s.", unit.FlagsReference, trace.Reinstall)
}

// blameUnreadFile explains why the unit does not read the flags file.
func (l loaded) blameUnreadFile(t *target.Target, s spec.Spec, command unit.Command) finding.Finding {
	rightLine := "EnvironmentFile=-" + s.FlagsFile
	fileName := path.Base(s.FlagsFile)
	for _, file := range slices.Backward(l.DroppedFiles) {
		if t.Files.Same(file.Text, s.FlagsFile) {
			const message = "This empty EnvironmentFile= cancels the one at %s, which reads kubeadm's flags."
			return lost(file.DroppedAt, message, file.Origin).Fixf("Delete this line, or put %s after it.", rightLine)
		}
	}
	for _, unread := range l.Unread {
		line := text.LineOf(unread.Text, fileName)
		isProse := unread.Why == unit.Commented && !strings.Contains(unread.Text, "EnvironmentFile")
		if line > 0 && !isProse {
			return blameUnreadLine(unread, pos.Origin{File: unread.File, Line: max(unread.Line, line)})
		}
	}
	for _, file := range l.EnvironmentFiles {
		isMisspelt := text.Closest(file.Text, []string{s.FlagsFile}) != ""
		if isMisspelt || path.Base(file.Text) == fileName {
			return lost(file.Origin, "The unit reads %s, but kubeadm writes %s.", file.Text, s.FlagsFile).
				Fixf("Change this line to %s.", rightLine)
		}
	}
	missing := rightLine
	if !unit.Mentions(command, flags.Variable) {
		missing += fmt.Sprintf(" under [Service] and %s to this ExecStart=", unit.FlagsReference)
	}
	return lost(command.Origin, "Nothing in the unit or its drop-ins reads %s.", s.FlagsFile).
		Fixf("Add %s, or %s.", missing, trace.Reinstall)
}

// blameUnreadLine explains why a line that names the flags file has no effect.
func blameUnreadLine(unread unit.Unread, at pos.Origin) finding.Finding {
	const subject = "The line that would read kubeadm's flags"
	switch unread.Why {
	case unit.Hidden:
		const message = "This file has the same name as %s, so it hides that drop-in, which reads kubeadm's flags."
		return lost(pos.Origin{File: unread.By}, message, at).
			Fixf("Delete it or give it another name, or %s.", trace.Reinstall)
	case unit.WrongSuffix:
		return lost(at, "%s is in a file that systemd ignores.", subject).
			Fixf("Rename the file so that it ends in .conf and does not begin with a dot.")
	case unit.Commented:
		return lost(at, "%s is commented out.", subject).Fixf("Remove the comment mark.")
	case unit.OutsideSection:
		return lost(at, "%s is not under [Service], so systemd ignores it.", subject).
			Fixf("Put a [Service] line above it.")
	case unit.AfterFault:
		return lost(at, "%s is never reached: systemd stops reading at %s.", subject, unread.By).
			Fixf("Correct that line.")
	}
	return lost(at, "%s has no plain absolute path, so systemd ignores it.", subject).
		Fixf(`Write the path without quotes and without "..".`)
}
