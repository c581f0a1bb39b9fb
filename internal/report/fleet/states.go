package fleet

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// The keys of Summary.States.
const (
	notChecked      = "not_checked"
	notWired        = "not_wired"
	willNotStart    = "will_not_start"
	otherFailure    = "other_failure"
	unknown         = "unknown"
	restartRequired = "restart_required"
	passed          = "passed"
)

// states is in the order in which people are shown them.
var states = []struct {
	key, title string
	holds      func(report.Result) bool
}{
	{notChecked, "Could not be checked", func(r report.Result) bool { return r.Error != "" }},
	{notWired, "Not wired", isNotWired},
	{willNotStart, "kubelet will not start", isRefused},
	{otherFailure, "Failed on other findings", failsOtherwise},
	{unknown, "Unknown", isUnknown},
	{restartRequired, "Restart required", func(r report.Result) bool { return r.RestartRequired }},
	{passed, "Passed", func(r report.Result) bool { return r.ExitStatus() == report.ExitOK }},
}

func hostsByState(members []Member) map[string][]string {
	hosts := map[string][]string{}
	for _, state := range states {
		hosts[state.key] = []string{}
		for _, member := range members {
			if state.holds(member.Result) {
				hosts[state.key] = append(hosts[state.key], member.Name)
			}
		}
	}
	return hosts
}

// hasVerdict reports whether the host, or a join that was predicted for it, has the verdict.
func hasVerdict(r report.Result, verdict report.Verdict) bool {
	return r.Verdict == verdict || slices.ContainsFunc(r.Joins, func(j report.Join) bool { return j.Verdict == verdict })
}

func isNotWired(r report.Result) bool { return hasVerdict(r, report.NotWired) }

func isUnknown(r report.Result) bool { return r.Error == "" && hasVerdict(r, report.Unknown) }

func isRefused(r report.Result) bool {
	return r.Startup == report.Refused ||
		slices.ContainsFunc(r.Joins, func(j report.Join) bool { return j.Startup == report.Refused })
}

func failsOtherwise(r report.Result) bool {
	return r.ExitStatus() == report.ExitFailed && !isNotWired(r) && !isRefused(r)
}
