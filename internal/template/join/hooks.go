package join

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// patchesOverriddenByHooks finds a patched field that a hook sets again, in a drop-in that it writes at each start.
func patchesOverriddenByHooks(m *machine) []finding.Finding {
	folder, _ := m.start.Target.Files.Resolve(m.start.Command.Value("config-dir"))
	if folder == "/" {
		return nil
	}
	var findings []finding.Finding
	for _, effect := range m.start.Service.Today.Effects {
		for _, edit := range effect.Record().Edits {
			if !m.start.Paths.IsWithin(edit.Path, folder) || !strings.HasSuffix(edit.Path, ".conf") {
				continue
			}
			dropIn, _ := yamltree.Parse(edit.After, yamltree.InFile(edit.Path))
			for _, field := range m.Fields {
				if field.Patched && m.sources[field.Origin.File] && len(dropIn) > 0 &&
					dropIn[0].Get(strings.SplitN(field.Path, ".", 2)...) != nil {
					findings = append(findings, finding.PatchOverridden.At(field.Origin,
						"The patch sets %s, but %s (%s) overrides it in %s.", field.Path, edit.What, edit.At, edit.Path).
						Possible().Fixf("Set it in one place, or in a drop-in whose name sorts later."))
				}
			}
		}
	}
	return findings
}
