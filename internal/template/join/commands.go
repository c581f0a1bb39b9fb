package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

const changesKubelet = kubeadm.ChangesService | kubeadm.EnablesService | kubeadm.ChangesFlags |
	kubeadm.ChangesConfig | kubeadm.ChangesKubeadm | kubeadm.ChangesPrograms

// unjudgedCommands names the first few commands that may make the prediction wrong. Their text may hold secrets, and is
// not shown.
func unjudgedCommands(m *machine) []finding.Finding {
	const most = 3
	var plain, unrecognised []finding.Finding
	for _, command := range m.Commands {
		// After kubeadm, only a command that plainly changes kubelet's settings is worth a warning.
		changesSettings := command.Effects != kubeadm.ChangesAnything &&
			command.Effects&(kubeadm.ChangesFlags|kubeadm.ChangesConfig) != 0
		switch {
		case command.AfterKubeadm() && !changesSettings:
		case command.Effects&changesKubelet != 0:
			plain = append(plain, unjudged(command, "may change "+command.Effects.String()))
		case command.Effects&kubeadm.Unrecognised != 0:
			unrecognised = append(unrecognised, unjudged(command, "is taken to leave kubelet alone"))
		}
	}
	findings := slices.Concat(plain, unrecognised)
	if len(findings) > most {
		findings[most-1].Message = findings[most-1].Message.Then("It leaves out %d more of this pool's commands.", len(findings)-most)
		return findings[:most]
	}
	return findings
}

func unjudged(command kubeadm.Command, effect string) finding.Finding {
	return finding.CommandUnjudged.At(command.Origin,
		"In %s, %s %s. Commands are never run, so the prediction leaves it out.",
		command.List, programOf(command), effect).
		Fixf("To have a change checked, make it with files, kubeletExtraArgs or a patch, or in the image.")
}

func programOf(command kubeadm.Command) string { return cmp.Or(command.Program, "a command") }

// nssmCalls is never an error, because kubelet's first start does not depend on the command.
func nssmCalls(m *machine) []finding.Finding {
	var findings []finding.Finding
	for _, command := range m.commandsWithoutNSSM() {
		findings = append(findings, finding.NSSMMissing.At(command.Origin,
			"This command calls nssm, which the image does not have, so it fails.").
			Fixf("Use sc.exe, as in sc.exe config kubelet start= auto, or put nssm in the image."))
	}
	return findings
}

func (m *machine) commandsWithoutNSSM() []kubeadm.Command {
	t := m.start.Target
	return slices.DeleteFunc(slices.Clone(m.Commands), func(command kubeadm.Command) bool {
		switch {
		case command.NSSM == "" || strings.ContainsAny(command.NSSM, "$%") || placeholder.In(command.NSSM):
			return true
		case t.Files.IsAbs(command.NSSM):
			return t.Files.Exists(command.NSSM) || t.Files.Exists(command.NSSM+".exe")
		}
		found := t.FindProgram("nssm", m.start.Options.InstallPath, t.Files.Dir(m.start.Kubelet.Path))
		return found != "" || m.start.Options.NSSMPath != ""
	})
}

// commandUnknowns lists what the commands before kubeadm are seen to address.
func (m *machine) commandUnknowns() []finding.Unknown {
	var unknowns []finding.Unknown
	for _, command := range m.Commands {
		if command.AfterKubeadm() {
			continue
		}
		unknown := finding.Unknown{At: command.Origin, What: programOf(command) + " in " + command.List}
		unknown.Unreadable = command.Effects == kubeadm.ChangesAnything
		if command.Effects&kubeadm.ChangesAnyFile != 0 {
			unknown.Supplies = append(unknown.Supplies, finding.AnyFile)
		}
		for _, name := range command.Writes {
			unknown.Changes = append(unknown.Changes, finding.File(name))
		}
		for _, name := range command.Creates {
			unknown.Supplies = append(unknown.Supplies, finding.File(name))
		}
		for _, argument := range m.Arguments {
			if command.MayEdit(argument) {
				unknown.Changes = append(unknown.Changes, finding.Flag(argument.Name))
			}
		}
		for effect, subject := range map[kubeadm.Effect]finding.Subject{
			kubeadm.ChangesService | kubeadm.EnablesService: finding.KubeletService, kubeadm.ChangesSwap: finding.Swap,
			kubeadm.ChangesPrograms: finding.Program(""), kubeadm.ChangesRuntime: finding.Service("containerd"),
		} {
			if command.Effects&effect != 0 && !unknown.Unreadable {
				unknown.Changes = append(unknown.Changes, subject)
			}
		}
		unknowns = append(unknowns, unknown)
	}
	return unknowns
}
