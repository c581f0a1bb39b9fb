package join

import (
	"context"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// faultsOfDefaults judges the machine again with each ${VAR:=default} at its default, and returns the new errors.
// They are only possible, because the variable may be set.
func (m *machine) faultsOfDefaults(ctx context.Context, image *target.Target, known judge.Judgement) []finding.Finding {
	other := &machine{object: m.object.WithDefaults(), role: m.role, image: m.image, sources: m.sources}
	if other.object == nil || other.boot(ctx, image) != nil {
		return nil
	}
	judged, _ := other.judge()
	var faults []finding.Finding
	for _, f := range judged.Findings {
		isSame := func(earlier finding.Finding) bool { return earlier.Rule == f.Rule && earlier.At == f.At }
		if f.Severity == finding.Error && !slices.ContainsFunc(known.Findings, isSame) {
			f.Message = f.Message.Then("That comes from a variable's default.")
			faults = append(faults, f.Possible())
		}
	}
	return faults
}
