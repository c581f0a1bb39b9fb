package systemd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

const reference = "$" + flags.Variable

// blame walks the flags' path, from file to variable to command, and names the
// first line at which they would be lost.
func (l loaded) blame(g *guest.Guest, s spec.Spec, command unit.Command) report.Finding {
	if !l.reads(g, s.FlagsFile) {
		return l.blameUnreadFile(g, s, command)
	}
	if origin, isUnset := l.environment.UnsetAt[flags.Variable]; isUnset {
		return lost(origin, "UnsetEnvironment= removes %s after the flags file has set it.", flags.Variable).Fixf("Take that name off this line.")
	}
	if winner := l.environment.Values[flags.Variable]; winner.File != "" && !g.Files.Same(winner.File, s.FlagsFile) {
		return lost(winner.Origin, "This file is read after %s and sets %s again, which replaces kubeadm's flags.", s.FlagsFile, flags.Variable).
			Fixf("Delete this line. Your own flags belong in %s.", extraArgsVariable)
	}
	switch {
	case !command.Expands():
		return lost(command.Origin, `The ":" before the program turns off variables, so kubelet gets the text %s.`, reference).Fixf(`Remove the ":".`)
	case g.Files.Program(command.Program) != "kubelet" && mentions(command, flags.Variable):
		return lost(command.Origin, "%s is given kubeadm's flags but does not pass them on to kubelet.", command.Program).
			Fixf(`Make it run kubelet with "$@", or %s.`, manager.Reinstall)
	case mentions(command, flags.Variable):
		return lost(command.Origin, "The command has %s in braces or inside another word, so the flags do not become arguments of their own.", flags.Variable).
			Fixf("Write %s as a word of its own, without braces.", reference)
	}
	for _, earlier := range slices.Backward(l.Replaced) {
		if mentions(earlier, flags.Variable) {
			return lost(command.Origin, "This ExecStart= replaces the one at %s and leaves out %s.", earlier.Origin, reference).
				Fixf("Add %s to this line, or %s.", reference, manager.Reinstall)
		}
	}
	return lost(command.Origin, "The unit reads %s, but this ExecStart= does not use %s.", s.FlagsFile, reference).
		Fixf("Add %s to this line, or %s.", reference, manager.Reinstall)
}

func (l loaded) blameUnreadFile(g *guest.Guest, s spec.Spec, command unit.Command) report.Finding {
	line := "EnvironmentFile=-" + s.FlagsFile
	for _, file := range slices.Backward(l.DroppedFiles) {
		if g.Files.Same(file.Text, s.FlagsFile) {
			return lost(file.DroppedAt, "This empty EnvironmentFile= cancels the one at %s, which reads kubeadm's flags.", file.Origin).
				Fixf("Delete this line, or put %s after it.", line)
		}
	}
	for _, unread := range l.Unread {
		if at := text.LineOf(unread.Text, path.Base(s.FlagsFile)); at > 0 && (unread.Why != unit.Commented || strings.Contains(unread.Text, "EnvironmentFile")) {
			return blameUnread(unread, flags.Origin{File: unread.File, Line: max(unread.Line, at)})
		}
	}
	for _, file := range l.EnvironmentFiles {
		if text.Closest(file.Text, []string{s.FlagsFile}) != "" || path.Base(file.Text) == path.Base(s.FlagsFile) {
			return lost(file.Origin, "The unit reads %s, but kubeadm writes %s.", file.Text, s.FlagsFile).Fixf("Change this line to %s.", line)
		}
	}
	missing := line
	if !mentions(command, flags.Variable) {
		missing += fmt.Sprintf(" under [Service] and %s to this ExecStart=", reference)
	}
	return lost(command.Origin, "Nothing in the unit or its drop-ins reads %s.", s.FlagsFile).Fixf("Add %s, or %s.", missing, manager.Reinstall)
}

func blameUnread(unread unit.Unread, at flags.Origin) report.Finding {
	const subject = "The line that would read kubeadm's flags"
	switch unread.Why {
	case unit.Hidden:
		return lost(flags.Origin{File: unread.By}, "This file has the same name as %s, so it hides that drop-in, which reads kubeadm's flags.", at).
			Fixf("Delete it or give it another name, or %s.", manager.Reinstall)
	case unit.WrongSuffix:
		return lost(at, "%s is in a file that systemd ignores.", subject).Fixf("Rename the file so that it ends in .conf and does not begin with a dot.")
	case unit.Commented:
		return lost(at, "%s is commented out.", subject).Fixf("Remove the comment mark.")
	case unit.OutsideSection:
		return lost(at, "%s is not under [Service], so systemd ignores it.", subject).Fixf("Put a [Service] line above it.")
	case unit.AfterFault:
		return lost(at, "%s is never reached: systemd stops reading at %s.", subject, unread.By).Fixf("Correct that line.")
	}
	return lost(at, "%s has no plain absolute path, so systemd ignores it.", subject).Fixf(`Write the path without quotes and without "..".`)
}

func mentions(command unit.Command, name string) bool {
	return slices.ContainsFunc(command.Words, func(word flags.Word) bool { return strings.Contains(word.Text, name) })
}

var lost = report.FlagsLost.Errorf
