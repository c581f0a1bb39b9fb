package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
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

// quote gives the findings about the object at a place the lines that they blame.
func quote(findings []finding.Finding, object pos.Origin, templates, image text.Files) {
	for i, f := range findings {
		files, inTemplate := image, object
		if f.InTemplate {
			files, inTemplate = templates, f.At
		}
		findings[i].Source = files.Line(f.At.File, f.At.Line)
		if isPiped := inTemplate.File == "stdin" || strings.HasPrefix(inTemplate.File, "/dev/"); isPiped {
			findings[i].GeneratedFrom = generatedFrom(templates.Lines(inTemplate.File), inTemplate.Line)
		}
	}
}

// originNote matches Helm's comment, and the annotation of kustomize's buildMetadata: [originAnnotations].
var originNote = lazy.Regexp(`(?m)^# Source: (\S+)|config\.kubernetes\.io/origin: \|\s+path: (\S+)`)

// generatedFrom returns the file that Helm or kustomize names for the YAML document around a line, or "".
func generatedFrom(lines []string, line int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	startsDocument := func(line string) bool { return strings.HasPrefix(line, "---") }
	start, end := line-1, len(lines)
	for start > 0 && !startsDocument(lines[start]) {
		start--
	}
	if rest := slices.IndexFunc(lines[line:], startsDocument); rest >= 0 {
		end = line + rest
	}
	match := originNote().FindStringSubmatch(strings.Join(lines[start:end], "\n"))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}
