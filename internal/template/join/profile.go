package join

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
)

// notCollected returns a finding for each thing that the pool which has just been judged needed of a profile in vain.
func notCollected(image *target.Target, join judge.Join) []finding.Finding {
	if image.NotCollected == nil {
		return nil
	}
	const fix = "Check this pool against the image itself, or write the file in the template."
	var findings []finding.Finding
	for _, name := range image.NotCollected.Take() {
		findings = append(findings, finding.NotCollected.At(pos.Origin{File: name},
			"This pool depends on this part of the image, which the profile does not hold.").Fixf(fix))
	}
	later := cmp.Or(join.Later, &judge.Node{})
	if slices.ContainsFunc(slices.Concat(join.Node.Argv, later.Argv), isWithheld) {
		findings = append(findings, finding.NotCollected.At(pos.Origin{},
			"This pool gives kubelet a variable of the image, whose value the profile does not hold.").Fixf(fix))
	}
	return findings
}

// noteMissedSources keeps a pool from passing if its commands make a part of kubelet's or the runtime's settings
// out of a file that the profile lacks.
func (m *machine) noteMissedSources() {
	for _, edit := range m.Boot.Edits {
		if m.copiesWithheld(edit) {
			m.Boot.NotCollected.Add(edit.Path)
		}
		if edit.Needs == "" || edit.Applied && !script.IsComputed(edit.After) {
			continue
		}
		paths := m.start.Paths
		isRuntimes := paths.IsWithin(edit.Path, "/etc/containerd") || paths.IsWithin(edit.Path, "/etc/crio")
		isKubelets := m.definesService(m.start, edit.Path) || m.partOfKubelet(finding.File(edit.Path)) != "" ||
			m.programAt(edit.Path) == "kubelet"
		// A registry's certificate or mirror has no bearing on a start.
		if isKubelets || isRuntimes && !strings.Contains(edit.Path, "certs.d") {
			m.Boot.NotCollected.Add(edit.Needs)
		}
	}
}

// followsFromWithheld reports whether a finding blames a command for a word that the profile withholds.
func (m *machine) followsFromWithheld(f finding.Finding) bool {
	isInArguments := slices.ContainsFunc(flags.Texts(m.start.Command.Args), isWithheld)
	return slices.ContainsFunc(m.Boot.Edits, func(edit script.Edit) bool {
		return edit.At == f.At && (m.copiesWithheld(edit) || isInArguments && isWithheld(edit.After))
	})
}

func isWithheld(text string) bool { return strings.Contains(text, profile.Withheld) }

// copiesWithheld reports whether a command puts a word that the profile withholds into a configuration.
func (m *machine) copiesWithheld(edit script.Edit) bool {
	if m.Boot.NotCollected == nil || !isWithheld(edit.After) {
		return false
	}
	countIn := func(text string) int { return strings.Count(profile.ReadPart(edit.Path, text), profile.Withheld) }
	count := countIn(edit.After)
	if count == 0 || !m.configures(edit.Path) && path.Ext(edit.Path) != ".toml" {
		return false
	}
	var before []byte
	m.Boot.NotCollected.Overlook(func() { before, _ = m.image.Target.Files.ReadFile(edit.Path) })
	return count > countIn(string(before)) && !strings.Contains(edit.Path, "certs.d")
}
