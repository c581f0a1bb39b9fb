package install

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// overridePath lengthens the override's name if another drop-in would sort after it.
func (in *installer) overridePath() string {
	name := unit.OverrideName
	if count := len(in.DropIns); count > 0 && path.Base(in.DropIns[count-1]) >= name {
		name = path.Base(in.DropIns[count-1]) + "-" + name
	}
	return path.Join(unit.AdminDir, dropInDir, name)
}

// addOverride writes the override, if the unit still lacks anything.
func (in *installer) addOverride() error {
	if len(in.s.Environment) > 0 {
		if err := in.own(secretFile(in.s.Environment)); err != nil {
			return err
		}
	}
	lines := slices.Concat(section("[Unit]", in.unitRepairs()), section("[Service]", in.serviceRepairs()))
	if len(lines) == 0 {
		return nil
	}
	lines = slices.Insert(lines, 0, "# Written by kubeletsvc, which replaces this file at each install.")
	override := textFile(in.overridePath(), lines...)
	if in.copiesPrivateText() {
		override.Mode = 0o600
	}
	return in.own(override)
}

// copiesPrivateText reports whether the override repeats arguments from a file that not everyone may read.
func (in *installer) copiesPrivateText() bool {
	var sources []string
	if len(in.commandRepairs()) > 0 {
		sources = append(sources, in.nextCommand().File)
	}
	if len(in.extraArgsLines) > 0 {
		sources = append(sources, in.Variables.Values[unit.ExtraArgsVariable].File)
	}
	return slices.ContainsFunc(sources, func(name string) bool {
		info, err := in.t.Files.Stat(name)
		return name != "" && err == nil && info.Mode&0o004 == 0
	})
}

// section puts a header above lines, if there are any.
func section(header string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{header}, lines...)
}

func (in *installer) unitRepairs() []string {
	var lines []string
	runtime := unit.RuntimeName(in.s.Runtime())
	for _, key := range []string{"Wants", "After"} {
		if runtime != "" && !slices.Contains(flags.Texts(in.Lists[key]), runtime) {
			lines = append(lines, key+"="+runtime)
		}
	}
	return lines
}

func (in *installer) serviceRepairs() []string {
	var lines []string
	// With these types, systemd would wait for something that kubelet never does.
	if slices.Contains([]string{"oneshot", "dbus", "forking"}, in.ServiceType().Text) {
		lines = append(lines, "Type=simple")
	}
	if !in.Restarts() {
		lines = append(lines, "Restart=always", "RestartSec=10", noStartLimit)
	}
	if len(in.s.Environment) > 0 {
		lines = append(lines, "EnvironmentFile="+environmentFile)
	}
	return slices.Concat(lines, in.extraArgsLines, in.environmentFileRepairs(), in.unsetRepairs(), in.commandRepairs())
}

// environmentFileRepairs makes the unit read the file of extra arguments and the flags file.
func (in *installer) environmentFileRepairs() []string {
	var lines []string
	file := in.extraArgsFile()
	if in.t.Files.Exists(file) && !in.Reads(file) && !in.extraArgsGoInOverride() {
		lines = append(lines, "EnvironmentFile=-"+unit.QuotePath(file))
	}
	history := in.Variables.History[flags.Variable]
	flagsFileWins := len(history) > 0 && history[len(history)-1].Text == marker
	// The flags file goes last, where no other file can replace its variable.
	if len(lines) > 0 || !flagsFileWins {
		lines = append(lines, "EnvironmentFile=-"+unit.QuotePath(in.s.FlagsFile))
	}
	return lines
}

// unsetRepairs takes the two variables of arguments off UnsetEnvironment=. A drop-in cannot remove one word of a list,
// so it clears the list and repeats the other words.
func (in *installer) unsetRepairs() []string {
	lines := []string{"UnsetEnvironment="}
	needed := false
	for _, word := range in.Lists["UnsetEnvironment"] {
		if word.Text == flags.Variable || word.Text == unit.ExtraArgsVariable {
			needed = true
		} else {
			lines = append(lines, "UnsetEnvironment="+unit.QuoteSetting(word.Text))
		}
	}
	if !needed {
		return nil
	}
	return lines
}

// commandRepairs replaces ExecStart=, but only if it lacks something.
func (in *installer) commandRepairs() []string {
	command := in.nextCommand()
	present := flags.Meaning(flags.Texts(command.Args(in.Variables)))
	// The prefixes go inside any quotes, because systemd 219 sees a quote only at the start of a word.
	words := []string{unit.QuoteSetting(command.Prefixes + in.s.KubeletPath)}
	for _, flag := range flags.Parse(slices.Concat(in.t.KubeadmArgs(), in.configArgs)) {
		if !present.Has(flag.Name) {
			words = append(words, unit.QuoteArgument(flag.String()))
		}
	}
	for _, word := range command.Words[1:] {
		words = append(words, requote(word))
	}
	if !slices.Contains(words, "$"+unit.ExtraArgsVariable) {
		words = append(words, "$"+unit.ExtraArgsVariable)
	}
	if in.commandIsSound() && len(words) == len(command.Words) {
		return nil
	}
	return []string{"ExecStart=", unit.Fold("ExecStart=" + strings.Join(words, " "))}
}

// nextCommand returns the present command if it can stay, and otherwise kubeadm's standard one.
func (in *installer) nextCommand() unit.Command {
	if in.commandIsSound() {
		return in.Main
	}
	return unit.Command{Words: flags.Words(pos.Origin{}, append([]string{"kubelet"}, standardWords...)...)}
}

func (in *installer) commandIsSound() bool {
	return len(in.Commands) == 1 && in.IsSound(in.Main, in.s.KubeletPath)
}

// requote writes a word of another file back in unit syntax. A computed word keeps its specifiers, such as %H.
func requote(word flags.Word) string {
	if word.Computed {
		return strings.ReplaceAll(unit.QuoteSetting(word.Text), "%%", "%")
	}
	return unit.QuoteSetting(word.Text)
}
