package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
)

const (
	overrideName = "99-kubeletsvc.conf"
	// marker stands for kubeadm's flags while the unit is judged.
	marker = "--kubeletsvc-marker=1"
)

func isOverride(dropIn string) bool {
	return path.Dir(dropIn) == path.Join(unit.AdminDir, dropInDir) && strings.HasSuffix(dropIn, overrideName)
}

func (in *installer) commandIsSound() bool {
	return len(in.Commands) == 1 && in.isSound(in.g, in.Commands[0], in.s.KubeletPath)
}

// isSound reports whether a command runs this kubelet with the flags file's
// variable, so that it can stay, with whatever else its author put in it.
func (l loaded) isSound(g *guest.Guest, command unit.Command, kubelet string) bool {
	args := command.Args(l.environment)
	hasStrayWord := slices.ContainsFunc(flags.Parse(flags.Texts(args)), func(flag flags.Flag) bool {
		return (flag.Name == "" || flag.LacksValue()) && args[flag.Index].Origin == command.Origin
	})
	return g.Files.Same(command.Program, kubelet) && !hasStrayWord &&
		!strings.ContainsAny(command.Prefixes, ":|@") && slices.Contains(flags.Texts(command.Words), reference)
}

// nextCommand is the present command if it can stay, and otherwise kubeadm's standard one.
func (in *installer) nextCommand() unit.Command {
	if in.commandIsSound() {
		return in.command(in.g)
	}
	return unit.Command{Words: flags.Words(flags.Origin{}, append([]string{"kubelet"}, standardWords...)...)}
}

// addOverride writes the one drop-in that is wholly ours. It sorts after all
// others, so it repairs them without editing any.
func (in *installer) addOverride() error {
	var unitLines, serviceLines []string
	for _, key := range []string{"Wants", "After"} {
		if runtime := runtimeUnit(in.s); runtime != "" && !slices.Contains(flags.Texts(in.Lists[key]), runtime) {
			unitLines = append(unitLines, key+"="+runtime)
		}
	}
	if kind := in.Settings["Type"].Text; kind == "oneshot" || kind == "dbus" || kind == "forking" {
		serviceLines = append(serviceLines, "Type=simple")
	}
	if !in.restarts() {
		unitLines = append(unitLines, "StartLimitIntervalSec=0")
		serviceLines = append(serviceLines, "Restart=always", "RestartSec=10")
	}
	if len(in.s.Environment) > 0 {
		if err := in.own(secretFile(in.s.Environment)); err != nil {
			return err
		}
		serviceLines = append(serviceLines, "EnvironmentFile="+environmentFile)
	}
	serviceLines = slices.Concat(serviceLines, in.extraArgsLines, in.environmentRepairs(), in.commandRepairs())
	if len(unitLines)+len(serviceLines) == 0 {
		return nil
	}
	lines := []string{"# Written by kubeletsvc, which replaces this file at each install."}
	if len(unitLines) > 0 {
		lines = append(append(lines, "[Unit]"), unitLines...)
	}
	if len(serviceLines) > 0 {
		lines = append(append(lines, "[Service]"), serviceLines...)
	}
	name := overrideName
	if count := len(in.DropIns); count > 0 && path.Base(in.DropIns[count-1]) >= name {
		name = path.Base(in.DropIns[count-1]) + "-" + overrideName
	}
	return in.own(textFile(path.Join(unit.AdminDir, dropInDir, name), lines...))
}

// environmentRepairs makes both files' variables reach the command.
func (in *installer) environmentRepairs() []string {
	var lines []string
	file := in.extraArgsFile()
	_, inUnit := in.extraArgsInUnit()
	rereadsExtraArgs := in.g.Files.Exists(file) && !in.reads(in.g, file) && !inUnit
	if rereadsExtraArgs {
		lines = append(lines, "EnvironmentFile=-"+unit.QuotePath(file))
	}
	// The flags file goes last, where no other file can empty its variable.
	if history := in.environment.History[flags.Variable]; rereadsExtraArgs || len(history) == 0 || history[len(history)-1].Text != marker {
		lines = append(lines, "EnvironmentFile=-"+unit.QuotePath(in.s.FlagsFile))
	}
	kept := slices.DeleteFunc(slices.Clone(in.Unset), func(word flags.Word) bool {
		return word.Text == flags.Variable || word.Text == extraArgsVariable
	})
	if len(kept) < len(in.Unset) {
		lines = append(lines, "UnsetEnvironment=")
		for _, word := range kept {
			lines = append(lines, "UnsetEnvironment="+unit.QuoteSetting(word.Text))
		}
	}
	return lines
}

// commandRepairs replaces ExecStart= only if it lacks something.
func (in *installer) commandRepairs() []string {
	command := in.nextCommand()
	present := flags.Meaning(flags.Texts(command.Args(in.environment)))
	words := []string{command.Prefixes + unit.QuoteSetting(in.s.KubeletPath)}
	for _, flag := range flags.Parse(slices.Concat(in.g.KubeadmArgs(), in.configArgs)) {
		if !present.Has(flag.Name) {
			words = append(words, unit.QuoteArgument(flag.String()))
		}
	}
	for _, word := range command.Words[1:] {
		words = append(words, requote(word))
	}
	if !slices.Contains(words, "$"+extraArgsVariable) {
		words = append(words, "$"+extraArgsVariable)
	}
	if in.commandIsSound() && len(words) == len(command.Words) {
		return nil
	}
	return []string{"ExecStart=", "ExecStart=" + strings.Join(words, " ")}
}

// requote writes a word of others' back, with the specifiers that it still holds.
func requote(word flags.Word) string {
	if word.Computed {
		return strings.ReplaceAll(unit.QuoteSetting(word.Text), "%%", "%")
	}
	return unit.QuoteSetting(word.Text)
}
