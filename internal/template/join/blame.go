package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// blame turns a place in a file that a join writes into the place in the template that it comes from.
func (m *machine) blame(at pos.Origin) pos.Origin {
	if m.start.FlagsFile.Holds(flags.Word{Origin: at}) {
		argument := m.argumentAt(at.Line)
		return cmp.Or(argument.Origin, m.object.Origin)
	}
	for _, file := range m.KubeadmFiles {
		if at.File != "" && m.start.Paths.Equal(file.Path, at.File) {
			return file.OriginOf(at.Line)
		}
	}
	if file, isTemplates := m.FileAt(at.File); isTemplates {
		return file.OriginOf(at.Line)
	}
	return at
}

// safeToShow lists the findings that show no more of a file than kubelet's arguments, paths, and the names of fields.
var safeToShow = []*finding.Rule{
	finding.FlagsLost, finding.FlagRejected, finding.FlagOverridden, finding.BakedNodeFlag, finding.EmptyArgument,
	finding.FlagLacksValue, finding.JoinedFlags, finding.LiteralQuotes, finding.RequiredFlagMissing,
	finding.WindowsFlagMissing, finding.ServiceMasked, finding.KubeletMissing, finding.ExtraArgsLost,
	finding.ValuesMangled, finding.GateRejected, finding.ConfigRejected, finding.FileMissing,
	finding.ResolverMissing, finding.CertificateInvalid, finding.ProviderMissing, finding.DropInUnread,
	finding.RuntimeAbsent, finding.CRIDisabled, finding.CgroupDriverDiffers, finding.SwapOn, finding.KernelSetting,
	finding.PreflightFails,
}

var quoted = lazy.Regexp(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`")

// present gives a finding the template's place and its own words.
func (m *machine) present(f finding.Finding) finding.Finding {
	_, isTemplates := m.FileAt(f.At.File)
	if isTemplates || m.start.Paths.Equal(f.At.File, target.ConfigFile) {
		f = withoutContent(f)
	}
	if !m.survivesEdit(f) {
		f.At = m.blame(f.At)
	}
	f.InTemplate = m.sources[f.At.File]
	f.Message = f.Message.Edited(m.AsWritten)
	f.Fix = f.Fix.Edited(m.AsWritten)
	return f
}

// survivesEdit reports whether a fault is in a line of the image that a command changes without removing the fault.
func (m *machine) survivesEdit(f finding.Finding) bool {
	if file, _ := m.FileAt(f.At.File); !file.IsImages || len(f.Subjects) == 0 {
		return false
	}
	content, _ := m.image.Target.Files.ReadFile(f.At.File) // A file that a command has made has no fault of the image.
	lines := strings.Split(string(content), "\n")
	return f.At.Line > 0 && f.At.Line <= len(lines) && strings.Contains(lines[f.At.Line-1], f.Subjects[0].Name)
}

// withoutContent keeps a finding about a file of the template from quoting that file.
func withoutContent(f finding.Finding) finding.Finding {
	if !slices.Contains(safeToShow, f.Rule) {
		f.Message = finding.Textf(
			"The fault is in what the template writes to %s. It is not quoted, because files may hold secrets.", f.At.File)
		return f.Fixf("Run kubeletsvc explain %s, and correct the file.", f.Rule.Code)
	}
	withoutQuotes := func(text string) string { return quoted().ReplaceAllStringFunc(text, hideQuoted) }
	f.Message = f.Message.Edited(withoutQuotes)
	f.Fix = f.Fix.Edited(withoutQuotes)
	return f
}

// hideQuoted keeps only the header that a message tells the user to write.
func hideQuoted(text string) string {
	if text == `"apiVersion: kubelet.config.k8s.io/v1beta1"` || text == `"kind: KubeletConfiguration"` {
		return text
	}
	return secret.Hidden
}
