package wiring

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// This file warns about arguments, other than kubeadm's, that someone meant for kubelet and that it never gets.

// noteLostExtraArgs finds values of KUBELET_EXTRA_ARGS that a later one replaces, or that the command does not use.
func (w wiring) noteLostExtraArgs() {
	history := w.Variables.History[unit.ExtraArgsVariable]
	for i, assigned := range history {
		meant := unit.SplitVariable(assigned.Text)
		if len(flags.Missing(meant, flags.Texts(w.d.Args))) == 0 {
			continue
		}
		last := len(history) - 1
		if i < last {
			w.d.Note(finding.ExtraArgsMasked.
				At(history[last].Origin, "This %s= replaces the one at %s, so kubelet never gets %s.",
					unit.ExtraArgsVariable, assigned.Origin, text.Show(meant...)).
				Fixf("Move those arguments to this line, or delete it."))
			continue
		}
		w.d.Note(finding.ExtraArgsUnread.
			At(assigned.Origin, "The command at %s does not pass on $%s, so kubelet never gets %s.",
				w.d.Origin, unit.ExtraArgsVariable, text.Show(meant...)).
			Fixf("Add $%s to the end of that ExecStart=.", unit.ExtraArgsVariable))
	}
}

// noteUnreadExtraArgsFiles finds arguments in the file of another distribution, which this unit does not read.
func (w wiring) noteUnreadExtraArgsFiles() {
	for _, name := range unit.ExtraArgsFiles {
		content, _ := w.t.Files.ReadFile(name)
		line := unit.FindExtraArgs(string(content), w.Index.Release)
		if strings.TrimSpace(line.Value) == "" || w.Reads(name) {
			continue
		}
		at := pos.Origin{File: name, Line: line.Line}
		w.d.Note(finding.ExtraArgsUnread.
			At(at, "The unit never reads this file, so kubelet never gets %s.", line.Value).
			Fixf("Move the arguments to the file that the unit reads, or add EnvironmentFile=-%s in a drop-in.", name))
	}
}

// noteUnusedVariables finds kubelet flags in a variable that no command uses, which usually means that it is misnamed.
func (w wiring) noteUnusedVariables() {
	// The two standard variables have findings of their own.
	accountedFor := append(w.Main.Variables(), flags.Variable, unit.ExtraArgsVariable)
	given := sync.OnceValue(func() flags.Settings { return flags.Meaning(flags.Texts(w.d.Args)) })
	for _, name := range slices.Sorted(maps.Keys(w.Variables.Values)) {
		value := w.Variables.Values[name]
		if slices.Contains(accountedFor, name) || !strings.Contains(value.Text, "-") {
			continue
		}
		lost := kubeletFlagsNotGiven(name, value.Text, given())
		if len(lost) == 0 || !slices.Contains(w.d.Inputs, value.File) {
			continue
		}
		if w.t.Files.Same(value.File, w.s.FlagsFile) || w.otherCommandUses(name) {
			continue
		}
		w.d.Note(finding.VariableUnused.
			At(value.Origin, "Nothing uses %s, so kubelet never gets its %s.", name, strings.Join(lost, ", ")).
			Fixf("Move the flags to %s, or add $%s to the ExecStart= at %s.", unit.ExtraArgsVariable, name, w.d.Origin))
	}
}

// kubeletFlagsNotGiven lists the kubelet flags in a variable that are not in effect. It returns only their names,
// because a variable may hold a secret.
func kubeletFlagsNotGiven(variable, value string, given flags.Settings) []string {
	var names []string
	for _, flag := range flags.Parse(unit.SplitVariable(value)) {
		if !flags.IsKnown(flag.Name) {
			if !strings.Contains(variable, "KUBELET") {
				return nil // These are the arguments of another program, which has some flags of the same name.
			}
			continue
		}
		if !given.Includes(flag) && !slices.Contains(names, "--"+flag.Name) {
			names = append(names, "--"+flag.Name)
		}
	}
	return names
}

// otherCommandUses reports whether one of the unit's commands other than kubelet's names a variable.
func (w wiring) otherCommandUses(variable string) bool {
	_, isMentioned := w.d.Hooks.Mention(variable)
	return isMentioned ||
		slices.ContainsFunc(w.LaterCommands, func(command unit.Command) bool { return command.Mentions(variable) })
}

// noteMaskedEdits finds flags that others added to a sound command after our override had copied it.
func (w wiring) noteMaskedEdits() {
	if !unit.IsOverride(w.d.Origin.File) || len(w.Replaced) == 0 {
		return
	}
	theirs := w.Replaced[len(w.Replaced)-1]
	masked := flags.Missing(flags.Texts(theirs.Args(w.Variables)), flags.Texts(w.d.Args))
	if len(masked) > 0 && w.IsSound(theirs, w.d.Program) {
		const message = "%s holds an older copy of this command, so kubelet never gets %s."
		w.d.Note(finding.EditMasked.At(theirs.Origin, message, w.d.Origin.File, text.Show(masked...)).
			Fixf("To copy it afresh, %s.", trace.Reinstall))
	}
}
