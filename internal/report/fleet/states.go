package fleet

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/report"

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
	{notWired, "Not wired", func(r report.Result) bool { return r.Has(report.NotWired) }},
	{willNotStart, "kubelet will not start", report.Result.IsRefused},
	{otherFailure, "Failed on other findings", failsOtherwise},
	{unknown, "Unknown", func(r report.Result) bool { return r.Error == "" && r.Has(report.Unknown) }},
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

func failsOtherwise(r report.Result) bool {
	return r.ExitStatus() == report.ExitFailed && !r.Has(report.NotWired) && !r.IsRefused()
}
