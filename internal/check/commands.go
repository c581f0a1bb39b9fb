package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// The codes for a template's commands.
const (
	CommandUnjudged report.Code = "command-unjudged"
	NSSMMissing     report.Code = "nssm-missing"
)

const changesKubelet = kubeadm.ChangesService | kubeadm.EnablesService | kubeadm.ChangesFlags |
	kubeadm.ChangesConfig | kubeadm.ChangesPrograms

// joinCommands names the commands that may make the prediction wrong. Their text may hold secrets, and is not shown.
func joinCommands(s *inspect.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, command := range s.Join.Commands {
		// After kubeadm, only a command that plainly changes kubelet's settings is worth a warning.
		changesSettings := command.Effects != kubeadm.ChangesAnything &&
			command.Effects&(kubeadm.ChangesFlags|kubeadm.ChangesConfig) != 0
		if command.Effects&changesKubelet == 0 || command.AfterKubeadm() && !changesSettings {
			continue
		}
		findings = append(findings, CommandUnjudged.Warnf(command.Origin,
			"In %s, %s may change %s. Commands are never run, so the prediction leaves that out.",
			command.List, programOf(command), command.Effects).
			Fixf("To have the change checked, make it with files, kubeletExtraArgs or a patch, or in the image."))
	}
	return findings
}

func programOf(command kubeadm.Command) string { return cmp.Or(command.Program, "a command") }

// nssmCalls is never an error, because kubelet's first start does not depend on the command.
func nssmCalls(s *inspect.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, command := range s.Join.LacksNSSM {
		findings = append(findings, NSSMMissing.Warnf(command.Origin,
			"This command calls nssm, which the image does not have, so it fails.").
			Fixf("Use sc.exe, as in sc.exe config kubelet start= auto, or put nssm in the image."))
	}
	return findings
}

// commandThatMayMend returns the first command that could put a fault right before kubelet starts.
func commandThatMayMend(s *inspect.Snapshot, finding report.Finding) (kubeadm.Command, bool) {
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
	effects := effectsThatMend(finding.Code)
	switch {
	case finding.Code == KernelSetting:
		files = append(files, "/etc/sysctl.d", "/proc/sys")
	case isAboutUnknownExtraArgument(s, finding):
		// No further flag can take it away again. A command has to change kubeadm's own file, the service or kubelet.
		effects = kubeadm.ChangesService | kubeadm.ChangesPrograms
		files = []string{"/run/kubeadm", "/etc/kubeadm.yml"}
	}
	for _, command := range s.Join.Commands {
		mayMend := command.Effects&effects != 0 || slices.ContainsFunc(files, command.MayWrite)
		if mayMend && !command.AfterKubeadm() && finding.Code != TemplateInvalid {
			return command, true
		}
	}
	return kubeadm.Command{}, false
}

// isAboutUnknownExtraArgument reports whether kubeadm passes a flag that this kubelet does not have.
func isAboutUnknownExtraArgument(s *inspect.Snapshot, finding report.Finding) bool {
	argument, found := s.Join.ArgumentAt(finding.Line)
	if finding.Code != report.FlagRejected || finding.File != s.FlagsFile.File || !found {
		return false
	}
	_, exists := tables.Flags().Find(argument.Name, cmp.Or(s.Kubelet.Version.Minor(), tables.Newest))
	return !exists
}

// effectsThatMend says what a command has to change to put a fault right, besides the files that the finding names.
func effectsThatMend(code report.Code) kubeadm.Effect {
	switch code {
	case FileMissing, CertificateInvalid, ProviderMissing, ProviderInvalid, PatchInvalid, CheckpointPolicy:
		return kubeadm.ChangesAnyFile
	case SwapOn:
		return kubeadm.ChangesSwap | kubeadm.ChangesConfig
	case RuntimeAbsent, CRIDisabled, report.RuntimeMissing:
		return kubeadm.ChangesRuntime
	case ClusterVersion, VersionSkew, report.KubeletMissing:
		return kubeadm.ChangesPrograms
	case report.ServiceMasked, report.ServiceDisabled:
		return kubeadm.ChangesService | kubeadm.EnablesService
	case report.ServiceMissing, report.ServiceBroken, report.FlagsLost:
		return kubeadm.ChangesService
	case ConfigRejected, GateRejected, PatchOverridden, report.ConfigUnreadable, report.WindowsFlagMissing:
		return kubeadm.ChangesConfig | kubeadm.ChangesFlags | kubeadm.ChangesPrograms
	case report.FlagRejected:
		return kubeadm.ChangesFlags | kubeadm.ChangesPrograms
	}
	return kubeadm.ChangesFlags
}
