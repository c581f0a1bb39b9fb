package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// unknownFields finds what a patch or the cluster's base sets in vain. kubeadm and kubelet only log a warning.
func unknownFields(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	var known, reported []string
	for _, field := range s.Join.Fields {
		isHeader := field.Path == "apiVersion" || field.Path == "kind"
		if isHeader || !isInTemplate(s, field.Origin) || kubeadm.HasUnknown(field.Path) {
			continue
		}
		if known == nil {
			known = tables.Fields().Names(cmp.Or(s.Kubelet.Version.Minor(), tables.Newest))
		}
		path := unknownPart(field.Path, known)
		if path == "" || slices.Contains(reported, path) {
			continue
		}
		reported = append(reported, path)
		finding := FieldIgnored.Warnf(field.Origin,
			"This kubelet's configuration has no field %s that we know of, so the setting would be ignored.", path).
			Fixf("Correct its name or its place, or remove it.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			finding = finding.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		findings = append(findings, finding)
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
