package engine

import (
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
)

// droppedFlags lists what was baked into others' service and is not in ours.
func (r *run) droppedFlags(m manager.Manager, pristine, planned *plan.Plan) ([]flags.Word, error) {
	if err := withdraw(m, pristine); err != nil {
		return nil, err
	}
	before, errBefore := m.Resolve(pristine.After, r.Spec)
	after, errAfter := m.Resolve(planned.After, r.Spec)
	kept := flags.Meaning(flags.Texts(after.Args))
	var dropped []flags.Word
	for _, flag := range flags.Parse(flags.Texts(before.Args)) {
		word := before.Args[flag.Index]
		// Which of them answers the SCM is the managers' own business.
		if flag.Name == "" || flag.Name == "windows-service" || word.File == r.Spec.FlagsFile || kept.Includes(flag) {
			continue
		}
		samePlace := r.g.Files.IsAbs(flag.Value) && r.g.Files.Equal(flag.Value, kept.Value(flag.Name))
		if kept.Has(flag.Name) && (word.Computed || samePlace) {
			continue
		}
		if word.Text = flag.String(); !slices.Contains(flags.Texts(dropped), word.Text) {
			dropped = append(dropped, word)
		}
	}
	return dropped, errors.Join(errBefore, errAfter)
}
