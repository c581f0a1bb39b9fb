package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// losses is what others' service had, and ours does not.
type losses struct {
	flags     []flags.Word
	variables []string
}

func (r *run) findLosses(m manager.Manager, pristine, planned *plan.Plan) (losses, error) {
	if err := withdraw(m, pristine); err != nil {
		return losses{}, err
	}
	before, errBefore := m.Resolve(pristine.After, r.Spec)
	after, errAfter := m.Resolve(planned.After, r.Spec)
	variables := slices.DeleteFunc(before.Variables, func(name string) bool { return r.Spec.Environment[name] != "" })
	return losses{r.droppedFlags(before, after), variables}, errors.Join(errBefore, errAfter)
}

func (l losses) addTo(result *report.Result) {
	if len(l.flags) > 0 {
		result.DroppedFlags = flags.Texts(l.flags)
		result.Add(report.FlagsDropped.Warnf(l.flags[0].Origin, "The old service passed %s, and the new one does not.", report.Show(result.DroppedFlags...)).
			Fixf("Put those that are still needed in extra_args."))
	}
	if len(l.variables) > 0 {
		result.Add(report.EnvironmentDropped.Warnf(flags.Origin{}, "The old service set %s, and the new one does not.", report.Show(l.variables...)).
			Fixf("Put those that are still needed in environment."))
	}
}

func (r *run) droppedFlags(before, after manager.Definition) []flags.Word {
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
		if word.Text = strings.Join(flag.Args, "="); !slices.Contains(flags.Texts(dropped), word.Text) {
			dropped = append(dropped, word)
		}
	}
	return dropped
}
