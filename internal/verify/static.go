package verify

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// judgeStatic goes by the definition alone.
func (v *verification) judgeStatic() {
	v.adoptStaticArgs()
	switch {
	case v.today.Reach == manager.Nothing || v.trial.Reach == manager.Nothing:
		v.conclude(report.NotWired, v.trial.Findings...)
	case v.trial.Reach == manager.Wrapper:
		v.conclude(report.Unknown, report.WrapperOpaque.Warnf(v.trial.Origin, "What kubelet gets depends on %s, which cannot be judged without running it.",
			cmp.Or(v.trial.Doubt, "a script or a program")).Fixf("Verify with verify_method = live on the booted image, or %s.", manager.Reinstall))
	case !v.staticDelivers():
		v.conclude(report.NotWired, v.trial.Cause)
	default:
		v.conclude(report.Wired)
		if v.canary.Swallowed(flags.Texts(v.trial.Args)) {
			v.conclude(report.NotWired) // checkArgs names the argument that does it.
		}
		v.judgeFile()
	}
}

func (v *verification) adoptStaticArgs() {
	if v.argsKnown = v.today.Reach == manager.Kubelet; v.argsKnown {
		v.args = v.today.Args
		_, v.afterFile = v.canary.Around(flags.Texts(v.trial.Args))
	}
}

func (v *verification) staticDelivers() bool {
	return v.trial.Reach == manager.Kubelet && v.hasEveryPlainFlag(flags.Texts(v.trial.Args))
}

// hasEveryPlainFlag judges a start on the whole canary.
func (v *verification) hasEveryPlainFlag(argv []string) bool {
	return v.canary.Delivered(argv) && !anyPlain(probe.Mangled(v.canary.Awkward, argv))
}

func anyPlain(values []probe.Awkward) bool {
	return slices.ContainsFunc(values, func(value probe.Awkward) bool { return flags.IsPlain(value.Arg) })
}
