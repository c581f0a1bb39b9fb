package wiring

import (
	"maps"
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

// This file warns about arguments, other than kubeadm's, that someone meant for kubelet and that it never gets.

// lostExtraArgs finds assignments of KUBELET_EXTRA_ARGS that a later one replaces, or that the command does not use.
func (l loaded) lostExtraArgs(d trace.Definition) []finding.Finding {
	var found []finding.Finding
	history := l.Variables.History[unit.ExtraArgsVariable]
	for i, assigned := range history {
		meant := unit.SplitVariable(assigned.Text)
		if len(flags.Missing(meant, flags.Texts(d.Args))) == 0 {
			continue
		}
		last := len(history) - 1
		if i < last {
			found = append(found, finding.ExtraArgsMasked.
				At(history[last].Origin, "This %s= replaces the one at %s, so kubelet never gets %s.",
					unit.ExtraArgsVariable, assigned.Origin, text.Show(meant...)).
				Fixf("Move those arguments to this line, or delete it."))
			continue
		}
		found = append(found, finding.ExtraArgsUnread.
			At(assigned.Origin, "The command at %s does not pass on $%s, so kubelet never gets %s.",
				d.Origin, unit.ExtraArgsVariable, text.Show(meant...)).
			Fixf("Add $%s to the end of that ExecStart=.", unit.ExtraArgsVariable))
	}
	return found
}

// unreadExtraArgsFiles finds arguments in the file of another distribution, which this unit does not read.
func (l loaded) unreadExtraArgsFiles(t *target.Target) []finding.Finding {
	var found []finding.Finding
	for _, name := range unit.ExtraArgsFiles {
		content, _ := t.Files.ReadFile(name)
		line := unit.FindExtraArgs(string(content), l.Index.Release)
		if strings.TrimSpace(line.Value) == "" || l.Reads(t, name) {
			continue
		}
		at := pos.Origin{File: name, Line: line.Line}
		found = append(found, finding.ExtraArgsUnread.
			At(at, "The unit never reads this file, so kubelet never gets %s.", line.Value).
			Fixf("Move the arguments to the file that the unit reads, or add EnvironmentFile=-%s in a drop-in.", name))
	}
	return found
}

// unusedVariables finds kubelet flags in a variable that no command uses, which usually means that it is misnamed.
func (l loaded) unusedVariables(t *target.Target, s spec.Spec, d trace.Definition) []finding.Finding {
	// The two standard variables have findings of their own.
	accountedFor := append(l.Command(t).Variables(), flags.Variable, unit.ExtraArgsVariable)
	given := flags.Meaning(flags.Texts(d.Args))
	var found []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(l.Variables.Values)) {
		value := l.Variables.Values[name]
		if slices.Contains(accountedFor, name) || !strings.Contains(value.Text, "-") {
			continue
		}
		lost := kubeletFlagsNotGiven(name, value.Text, given)
		if len(lost) == 0 || !slices.Contains(d.Inputs, value.File) {
			continue
		}
		if t.Files.Same(value.File, s.FlagsFile) || l.otherCommandUses(name, d.Hooks) {
			continue
		}
		found = append(found, finding.VariableUnused.
			At(value.Origin, "Nothing uses %s, so kubelet never gets its %s.", name, strings.Join(lost, ", ")).
			Fixf("Move the flags to %s, or add $%s to the ExecStart= at %s.", unit.ExtraArgsVariable, name, d.Origin))
	}
	return found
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
func (l loaded) otherCommandUses(variable string, hooks trace.Scripts) bool {
	_, isMentioned := hooks.Mention(variable)
	return isMentioned ||
		slices.ContainsFunc(l.LaterCommands, func(command unit.Command) bool { return unit.Mentions(command, variable) })
}

// maskedEdits finds flags that others added to a sound command after our override had copied it.
func (l loaded) maskedEdits(t *target.Target, d trace.Definition) []finding.Finding {
	if !unit.IsOverride(d.Origin.File) || len(l.Replaced) == 0 {
		return nil
	}
	theirs := l.Replaced[len(l.Replaced)-1]
	masked := flags.Missing(flags.Texts(theirs.Args(l.Variables)), flags.Texts(d.Args))
	if len(masked) == 0 || !l.IsSound(t, theirs, d.Program) {
		return nil
	}
	return []finding.Finding{finding.EditMasked.
		At(theirs.Origin, "%s holds an older copy of this command, so kubelet never gets %s.",
			d.Origin.File, text.Show(masked...)).
		Fixf("To copy it afresh, %s.", trace.Reinstall)}
}
