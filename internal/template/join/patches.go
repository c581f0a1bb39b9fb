package join

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// overriddenPatches never shows a value, because it comes from a file of the template.
func overriddenPatches(m *machine) []finding.Finding {
	if m.start.Config.Unreadable != nil {
		return nil
	}
	var findings []finding.Finding
	main := m.start.Config.Sources.Main
	for _, field := range m.Fields {
		if !field.Patched || !m.sources[field.Origin.File] {
			continue
		}
		if main == nil || !m.start.Paths.Equal(main.Path, target.ConfigFile) {
			return one(finding.PatchOverridden.At(field.Origin,
				"This patch has no effect, because kubelet's --config is not the file that kubeadm patches.").
				About(finding.Flag("config")).Fixf("Start kubelet with --config=%s, or put the fields in its own file.",
				m.start.Paths.Path(target.ConfigFile)))
		}
		winner, isOverridden := overrider(m.start.Config.Node, field)
		if !isOverridden {
			continue
		}
		_, isTemplatesFile := m.FileAt(winner.File)
		isImages := !isTemplatesFile && winner.File != m.start.FlagsFile.File
		findings = append(findings, finding.PatchOverridden.At(field.Origin,
			"The patch sets %s, but %s (%s) overrides it.", field.Path, nameOf(winner), m.blame(winner.Origin)).
			About(finding.File(winner.File)).CertainIf(isImages && !field.Unknown).Fixf("Set it in one place."))
	}
	return findings
}

// overrider finds the flag or drop-in that gives a field another value than the main file does.
func overrider(config kubeletconfig.Node, field kubeadm.Field) (kubeletconfig.Setting, bool) {
	if !field.Unknown && config.Base.Meaning(field.Path) == config.Effective.Meaning(field.Path) {
		return kubeletconfig.Setting{}, false
	}
	// A flag replaces a whole map, so the field itself may be gone.
	parent, _, _ := strings.Cut(field.Path, ".")
	candidates := []string{field.Path}
	if _, isLeft := config.Effective[field.Path]; !isLeft && !field.Unknown {
		candidates = append(candidates, parent)
		for _, key := range config.Effective.Keys(parent) {
			candidates = append(candidates, parent+"."+key)
		}
	}
	at := slices.IndexFunc(candidates, func(path string) bool {
		setting := config.Effective[path]
		return !setting.Default && setting.File != "" && setting.File != config.Sources.Main.Path
	})
	if at < 0 {
		return kubeletconfig.Setting{}, false
	}
	return config.Effective[candidates[at]], true
}

func nameOf(setting kubeletconfig.Setting) string {
	if setting.Flag != "" {
		return "the flag " + setting.Flag
	}
	return "a drop-in"
}
