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

func isNotWired(r report.Result) bool { return r.Has(report.NotWired) }

func isUnknown(r report.Result) bool { return r.Error == "" && r.Has(report.Unknown) }

func isRefused(r report.Result) bool {
	return r.Startup == report.Refused ||
		slices.ContainsFunc(r.Joins, func(j report.Join) bool { return j.Startup == report.Refused })
}

func failsOtherwise(r report.Result) bool {
	return r.ExitStatus() == report.ExitFailed && !isNotWired(r) && !isRefused(r)
}
