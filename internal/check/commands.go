package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// The codes for a template's commands.
const (
	CommandUnjudged report.Code = "command-unjudged"
	NSSMMissing     report.Code = "nssm-missing"
)

const changesKubelet = kubeadm.ChangesService | kubeadm.EnablesService | kubeadm.ChangesFlags |
	kubeadm.ChangesConfig | kubeadm.ChangesKubeadm | kubeadm.ChangesPrograms

// joinCommands names the first few commands that may make the prediction wrong. Their text may hold secrets, and is
// not shown.
func joinCommands(s *start.Snapshot) []report.Finding {
	const most = 3
	var plain, unrecognised []report.Finding
	for _, command := range s.Join.Commands {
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
		findings[most-1].Message += fmt.Sprintf(" It leaves out %d more of this pool's commands.", len(findings)-most)
		return findings[:most]
	}
	return findings
}

func unjudged(command kubeadm.Command, effect string) report.Finding {
	return CommandUnjudged.Warnf(command.Origin,
		"In %s, %s %s. Commands are never run, so the prediction leaves it out.",
		command.List, programOf(command), effect).
		Fixf("To have a change checked, make it with files, kubeletExtraArgs or a patch, or in the image.")
}

func programOf(command kubeadm.Command) string { return cmp.Or(command.Program, "a command") }

// nssmCalls is never an error, because kubelet's first start does not depend on the command.
func nssmCalls(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, command := range s.Join.LacksNSSM {
		findings = append(findings, NSSMMissing.Warnf(command.Origin,
			"This command calls nssm, which the image does not have, so it fails.").
			Fixf("Use sc.exe, as in sc.exe config kubelet start= auto, or put nssm in the image."))
	}
	return findings
}

// commandThatMayMend returns the first command that could put a fault right before kubelet starts.
func commandThatMayMend(s *start.Snapshot, finding report.Finding) (kubeadm.Command, bool) {
	files := []string{finding.File}
	for word := range strings.FieldsSeq(finding.Message) {
		if path := strings.TrimRight(word, ".,:"); s.Paths.IsAbs(path) {
			files = append(files, path)
		}
	}
	// kubeadm writes its own files after the commands, and a template is no file of the machine.
	files = slices.DeleteFunc(files, func(file string) bool {
		return file == "" || isKubeadms(s, file) || file == finding.File && isInTemplate(s, finding.Origin())
	})
	isOfArgument := isFaultOfExtraArgument(s, finding)
	argument, _ := s.Join.ArgumentAt(finding.Line)
	switch {
	case finding.Code == KernelSetting:
		files = append(files, "/etc/sysctl.d", "/proc/sys")
	case isOfArgument:
		files = nil
	}
	effects := effectsThatMend(s, finding)
	for _, command := range s.Join.Commands {
		mayMend := command.Effects&effects != 0 || slices.ContainsFunc(files, command.MayWrite) ||
			isOfArgument && command.MayEdit(argument)
		if mayMend && !command.AfterKubeadm() {
			return command, true
		}
	}
	return kubeadm.Command{}, false
}

// faultsOfArguments lists the findings that an argument can cause all by itself.
var faultsOfArguments = []report.Code{
	report.FlagRejected, GateRejected, report.StrayWord, report.EmptyArgument, report.FlagLacksValue,
	report.LiteralQuotes,
}

// isFaultOfExtraArgument reports whether an item of kubeletExtraArgs is wrong whatever else kubelet is given.
func isFaultOfExtraArgument(s *start.Snapshot, finding report.Finding) bool {
	argument, _ := s.Join.ArgumentAt(finding.Line)
	if finding.File != s.FlagsFile.File || !argument.Extra || !slices.Contains(faultsOfArguments, finding.Code) {
		return false
	}
	isRelation := func(fault rules.Fault) bool { return fault.Message == finding.Message && len(fault.Fields) > 1 }
	return !slices.ContainsFunc(rules.Check(s.Config.Sources), isRelation)
}

// effectsThatMend says what a command has to change to put a fault right, besides the files that the finding names.
func effectsThatMend(s *start.Snapshot, finding report.Finding) kubeadm.Effect {
	isBadName := func(note kubeadm.Note) bool {
		return note.Kind == kubeadm.NameInvalid && note.Message == finding.Message
	}
	switch {
	case isFaultOfExtraArgument(s, finding):
		// An edit of kubeadm's configuration can too, but only one that may touch this argument.
		return kubeadm.ChangesPrograms
	case finding.Code == TaintsDiscarded || slices.ContainsFunc(s.Join.Notes, isBadName):
		return kubeadm.ChangesKubeadm
	case finding.Code == SwapOn && isInTemplate(s, finding.Origin()):
		// The prediction has followed each swapoff already, so only failSwapOn is left.
		return kubeadm.ChangesConfig | kubeadm.ChangesFlags
	}
	return effectsThatMendAny(finding.Code)
}

func effectsThatMendAny(code report.Code) kubeadm.Effect {
	switch code {
	case TemplateInvalid:
		return 0
	case ResolverMissing:
		return kubeadm.ChangesAnyFile | kubeadm.ChangesFlags
	case report.ConfigUnreadable:
		return kubeadm.ChangesAnyFile | kubeadm.ChangesConfig | kubeadm.ChangesFlags
	case FileMissing, CertificateInvalid, ProviderMissing, ProviderInvalid, PatchInvalid, CheckpointPolicy,
		CheckpointCorrupt:
		return kubeadm.ChangesAnyFile
	case SwapOn:
		return kubeadm.ChangesSwap | kubeadm.ChangesConfig
	case RuntimeAbsent, CRIDisabled, RuntimeConfigBroken, report.RuntimeMissing:
		return kubeadm.ChangesRuntime
	case ClusterVersion, VersionSkew, report.KubeletMissing:
		return kubeadm.ChangesPrograms
	case report.ServiceMasked, report.ServiceDisabled:
		return kubeadm.ChangesService | kubeadm.EnablesService
	case report.ServiceMissing, report.ServiceBroken, report.FlagsLost:
		return kubeadm.ChangesService
	case ConfigRejected, GateRejected, PatchOverridden, report.WindowsFlagMissing:
		return kubeadm.ChangesConfig | kubeadm.ChangesFlags | kubeadm.ChangesPrograms
	case report.FlagRejected:
		return kubeadm.ChangesFlags | kubeadm.ChangesPrograms
	}
	return kubeadm.ChangesFlags
}
