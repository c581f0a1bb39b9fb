package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// blame turns a place in a file that a join writes into the place in the template that it comes from.
func blame(s *start.Snapshot, at pos.Origin) pos.Origin {
	join := s.Join
	if s.FlagsFile.Holds(flags.Word{Origin: at}) {
		argument, _ := join.ArgumentAt(at.Line)
		return cmp.Or(argument.Origin, join.Object.Origin)
	}
	for _, file := range join.KubeadmFiles {
		if at.File != "" && s.Paths.Equal(file.Path, at.File) {
			return file.OriginOf(at.Line)
		}
	}
	if file, isTemplates := join.TemplateFile(at.File); isTemplates {
		return file.OriginOf(at.Line)
	}
	return at
}

// isInTemplate reports whether a place is in a file of kubeadm_config, and not in one of the machine.
func isInTemplate(s *start.Snapshot, at pos.Origin) bool {
	return s.Join.Sources[at.File]
}

func isKubeadms(s *start.Snapshot, file string) bool {
	return s.Paths.Equal(file, s.FlagsFile.File) || s.Paths.Equal(file, target.ConfigFile)
}

func definesService(s *start.Snapshot, file string) bool {
	isFile := func(input string) bool { return s.Paths.Equal(input, file) }
	return slices.ContainsFunc(s.Service.Today.Inputs, isFile) || strings.Contains(file, "/kubelet.service")
}

func configures(s *start.Snapshot, file string) bool {
	return slices.ContainsFunc(s.Config.Read, func(read string) bool { return s.Paths.Equal(read, file) })
}

// safeToShow lists the findings that show no more of a file than kubelet's arguments, paths, and the names of fields.
var safeToShow = []report.Code{
	report.FlagsLost, report.FlagRejected, report.FlagOverridden, report.BakedNodeFlag, report.StrayWord,
	report.EmptyArgument, report.FlagLacksValue, report.JoinedFlags, report.LiteralQuotes, report.RequiredFlagMissing,
	report.WindowsFlagMissing, report.ServiceMasked, report.KubeletMissing, report.ExtraArgsLost, report.ValuesMangled,
	GateRejected, ConfigRejected, FileMissing, ResolverMissing, CertificateInvalid, ProviderMissing, DropInUnread,
	RuntimeAbsent, CRIDisabled, CgroupDriverDiffers, SwapOn, KernelSetting,
}

var quoted = lazy.Regexp(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`")

// withoutContent keeps a finding about a file of the template from quoting that file.
func withoutContent(s *start.Snapshot, finding report.Finding) report.Finding {
	_, isTemplates := s.Join.TemplateFile(finding.File)
	if !isTemplates && !s.Paths.Equal(finding.File, target.ConfigFile) {
		return finding
	}
	if !slices.Contains(safeToShow, finding.Code) {
		finding.Message = "The fault is in what the template writes to " + finding.File +
			". It is not quoted, because files may hold secrets."
		finding.Fix = "Look up " + string(finding.Code) + " in the manual's list of findings, and correct the file."
	}
	finding.Message = quoted().ReplaceAllStringFunc(finding.Message, hideQuoted)
	finding.Fix = quoted().ReplaceAllStringFunc(finding.Fix, hideQuoted)
	return finding
}

// hideQuoted keeps only the header that a message tells the user to write.
func hideQuoted(text string) string {
	if text == `"apiVersion: kubelet.config.k8s.io/v1beta1"` || text == `"kind: KubeletConfiguration"` {
		return text
	}
	return "(hidden)"
}
