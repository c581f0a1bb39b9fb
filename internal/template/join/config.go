package join

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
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

// unknownFields finds what a patch or the cluster's base sets in vain. kubeadm and kubelet only log a warning.
func unknownFields(m *machine) []finding.Finding {
	var findings []finding.Finding
	var reported []string
	for _, field := range m.Fields {
		isHeader := field.Path == "apiVersion" || field.Path == "kind"
		if isHeader || !m.sources[field.Origin.File] || placeholder.In(field.Path) {
			continue
		}
		path := unknownPart(field.Path, cmp.Or(m.start.Kubelet.Version.Minor(), tables.Newest))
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

// unknownPart returns a path up to the first name that a release does not have, or "" if it has all.
func unknownPart(path string, minor int) string {
	names := strings.Split(path, ".")
	for i := range names {
		part := strings.Join(names[:i+1], ".")
		if _, isKnown := tables.Fields().Find(part, minor); !isKnown {
			return part
		}
		if _, takesAnyKey := tables.Fields().Find(part+".*", minor); takesAnyKey {
			break
		}
	}
	return ""
}

// unreadDropIns finds what is lost because kubelet reads only one --config-dir, which is the last.
func unreadDropIns(m *machine) []finding.Finding {
	if m.start.Config.Unreadable != nil {
		return nil
	}
	var dir flags.Word
	for _, flag := range m.start.Command.Flags() {
		if flag.Name == "config-dir" {
			dir = m.start.Command.Args[flag.Index]
		}
	}
	if dir.Computed {
		return nil
	}
	var findings []finding.Finding
	for _, file := range m.image.Config.Sources.DropIns {
		if !m.configures(file.Path) {
			findings = append(findings, finding.DropInUnread.At(dir.Origin,
				"With this template, --config-dir no longer names the folder of the image's drop-in %s.", file.Path).
				Fixf("Put the template's drop-ins in the image's folder, and remove its config-dir."))
		}
	}
	for _, file := range m.Files {
		isConfig := bytes.Contains(file.Content, []byte("KubeletConfiguration"))
		if isConfig && strings.HasSuffix(m.start.Paths.Dir(file.Path), ".d") && !m.configures(file.Path) {
			findings = append(findings, finding.DropInUnread.At(file.Origin, "kubelet does not read %s.", file.Path).
				Fixf("End its name in .conf, and put it in the folder that --config-dir names."))
		}
	}
	return findings
}
