package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// unknownFields finds what a patch or the cluster's base sets in vain. kubeadm and kubelet only log a warning.
func unknownFields(m *machine) []finding.Finding {
	var findings []finding.Finding
	var known, reported []string
	for _, field := range m.Fields {
		isHeader := field.Path == "apiVersion" || field.Path == "kind"
		if isHeader || !m.sources[field.Origin.File] || placeholder.In(field.Path) {
			continue
		}
		if known == nil {
			known = tables.Fields().Names(cmp.Or(m.start.Kubelet.Version.Minor(), tables.Newest))
		}
		path := unknownPart(field.Path, known)
		if path == "" || slices.Contains(reported, path) {
			continue
		}
		reported = append(reported, path)
		fault := finding.FieldIgnored.At(field.Origin,
			"This kubelet's configuration has no field %s that we know of, so the setting would be ignored.", path).
			About(finding.Field(path)).Fixf("Correct its name or its place, or remove it.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			fault = fault.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		findings = append(findings, fault)
	}
	return findings
}

// unknownPart returns a path up to its first name that is not known, or "" if all are.
func unknownPart(path string, known []string) string {
	names := strings.Split(path, ".")
	for i := range names {
		part := strings.Join(names[:i+1], ".")
		if slices.Contains(known, part+".*") {
			return ""
		}
		isKnown := slices.ContainsFunc(known, func(name string) bool {
			rest, found := strings.CutPrefix(name, part)
			return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
		if !isKnown {
			return part
		}
	}
	return ""
}
