package join

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// unknownValues lists what the template leaves to be filled in later, or takes from a Secret.
func (m *machine) unknownValues() []finding.Unknown {
	placeholders := finding.Unknown{What: "a placeholder"}
	for _, word := range m.Words() {
		placeholders.Hides = append(placeholders.Hides, finding.Value(word))
	}
	for _, field := range m.Fields {
		if field.Unknown {
			placeholders.Hides = append(placeholders.Hides, finding.Field(field.Path))
		}
	}
	var unknowns []finding.Unknown
	for _, file := range m.Files {
		placeholders.Hides = append(placeholders.Hides, m.linesWithPlaceholders(file)...)
		if file.Unknown || placeholder.In(file.Path) {
			unknowns = append(unknowns, m.unknownFile(file))
		}
	}
	for _, found := range m.Findings {
		later := finding.Unknown{At: found.At, What: "what is filled in later"}
		switch {
		case found.Rule == finding.ClassPatches:
			later.What = "a patch of the ClusterClass"
			later.Supplies = []finding.Subject{finding.AnyFile}
		case found.Rule != finding.JoinIncomplete:
			continue
		case len(found.Subjects) > 0:
			// It is about one of kubeadm's patches.
			later.Supplies = []finding.Subject{anyField}
		default:
			later.Supplies = []finding.Subject{anyField, finding.AnyFile, finding.AnyFlag}
		}
		unknowns = append(unknowns, later)
	}
	return append(unknowns, placeholders)
}

var anyField = finding.Field("")

func (m *machine) linesWithPlaceholders(file kubeadm.File) []finding.Subject {
	var lines []finding.Subject
	for i, line := range strings.Split(string(file.Content), "\n") {
		if m.hasStandIn(line) {
			lines = append(lines,
				finding.Line(pos.Origin{File: file.Path, Line: i + 1}), finding.Line(pos.Origin{File: file.Resolved, Line: i + 1}))
		}
	}
	return lines
}

// hasStandIn is false for the ${NAME} of a unit or a script, which is no placeholder.
func (m *machine) hasStandIn(text string) bool { return m.AsWritten(text) != text }

// unknownFile describes a file whose content or path is not known.
func (m *machine) unknownFile(file kubeadm.File) finding.Unknown {
	unknown := finding.Unknown{At: file.Origin, What: "a file that is not fully known"}
	if placeholder.In(file.Path) {
		unknown.Supplies = append(unknown.Supplies, finding.AnyFile)
	}
	if file.Unknown {
		unknown.Hides = append(unknown.Hides, finding.File(file.Path))
	}
	if file.Unknown && m.definesService(m.image, file.Path) {
		unknown.Hides = append(unknown.Hides, finding.KubeletService)
	}
	if file.Unknown && strings.HasSuffix(file.Path, ".conf") && strings.Contains(file.Path, "kubelet") {
		unknown.Supplies = append(unknown.Supplies, anyField)
	}
	return unknown
}

func (m *machine) definesService(s *start.Start, file string) bool {
	isFile := func(input string) bool { return s.Paths.Equal(input, file) }
	// A file of settings that is optional and absent is not among the inputs.
	isSettings := slices.ContainsFunc([]string{"/etc/default/kubelet", "/etc/sysconfig/kubelet"}, isFile)
	return isSettings || slices.ContainsFunc(s.Service.Today.Inputs, isFile) || strings.Contains(file, "/kubelet.service")
}

func (m *machine) configures(file string) bool {
	return slices.ContainsFunc(m.start.Config.Read, func(read string) bool { return m.start.Paths.Equal(read, file) })
}

// notes reports what shows on kubeadm's side of a join, before kubelet is started.
func notes(m *machine) []finding.Finding {
	findings := slices.Clone(m.Findings)
	for _, file := range m.Files {
		if file.Unknown && (m.definesService(m.start, file.Path) || m.configures(file.Path)) {
			findings = append(findings, finding.JoinIncomplete.At(file.Origin,
				"kubelet's start depends on %s, whose content is not known.", file.Path).
				Fixf("To have it checked too, give the template with that value written out."))
		}
	}
	return findings
}
