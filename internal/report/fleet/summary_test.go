package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

var (
	anError  = worded(finding.FlagsLost.At(pos.Origin{File: "/unit", Line: 3}, "Lost.").Fixf("Add it."))
	aWarning = worded(finding.ServiceDisabled.At(pos.Origin{}, "Disabled.").Possible().Fixf("Enable it."))
)

// fleetOf names the results a, b, c and so on.
func fleetOf(results ...report.Result) []Member {
	var members []Member
	for i, result := range results {
		members = append(members, Member{Name: string(rune('a' + i)), Result: result})
	}
	return members
}

func wiredWith(findings ...report.Finding) report.Result {
	return report.Result{Verdict: report.Wired, Findings: findings}
}

func TestTheStatesOfAHost(t *testing.T) {
	const wired = report.Wired
	for _, c := range []struct {
		name   string
		result report.Result
		want   []string
	}{
		{"healthy", wiredWith(), []string{passed}},
		{"a warning", wiredWith(aWarning), []string{passed}},
		{"strict", report.Result{Verdict: wired, Strict: true, Findings: []report.Finding{aWarning}}, []string{otherFailure}},
		{"an error", wiredWith(anError), []string{otherFailure}},
		{"stale", report.Result{Verdict: wired, RestartRequired: true}, []string{restartRequired, passed}},
		{"both", report.Result{Verdict: report.NotWired, Startup: report.Refused}, []string{notWired, willNotStart}},
		{"an ignored refusal", report.Result{Verdict: wired, Startup: report.Refused}, []string{willNotStart, passed}},
		{"unknown", report.Result{Verdict: report.Unknown}, []string{unknown}},
		{"a failed run", report.Result{Verdict: report.Unknown, Error: "no"}, []string{notChecked}},
		{"a lost join", report.Result{Verdict: wired, Joins: []report.Join{{Verdict: report.NotWired}}}, []string{notWired}},
		{"an unsure join", report.Result{Verdict: wired, Joins: []report.Join{{Verdict: report.Unknown}}}, []string{unknown}},
		{
			"a refused join",
			report.Result{Verdict: wired, Findings: []report.Finding{anError}, Joins: []report.Join{{Startup: report.Refused}}},
			[]string{willNotStart},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for state, hosts := range Summarise(fleetOf(c.result)).States {
				if len(hosts) > 0 {
					got = append(got, state)
				}
			}
			assert.ElementsMatch(t, c.want, got)
		})
	}
}

func TestTheWorstStatusWins(t *testing.T) {
	fromBestToWorst := []report.Result{wiredWith(), {Verdict: report.Unknown}, {Verdict: report.NotWired}, {Error: "no"}}
	for i, want := range []int{0, 3, 1, 2} {
		members := fleetOf(fromBestToWorst[:i+1]...)
		assert.Equal(t, want, Summarise(members).ExitStatus)
		slices.Reverse(members)
		assert.Equal(t, want, Summarise(members).ExitStatus)
	}
	assert.Equal(t, report.ExitCouldNotRun, Summarise(nil).ExitStatus)
}

func TestEachFindingIsListedOnce(t *testing.T) {
	stale := func(pid int) report.Finding {
		return worded(finding.ProcessStale.At(pos.Origin{}, "kubelet (PID %d) is old.", pid))
	}
	elsewhere := anError
	elsewhere.File = "/other"
	summary := Summarise(fleetOf(
		wiredWith(elsewhere, anError, stale(1)), wiredWith(anError, stale(2)), wiredWith(stale(3), aWarning)))
	assert.Equal(t, []Finding{
		{finding.Error, finding.FlagsLost.Code, []string{"a", "b"}, []Case{
			{Message: "Lost.", File: "/unit", Line: 3, Fix: "Add it.", Hosts: []string{"a", "b"}},
			{Message: "Lost.", File: "/other", Line: 3, Fix: "Add it.", Hosts: []string{"a"}},
		}},
		{finding.Warning, finding.ProcessStale.Code, []string{"a", "b", "c"}, []Case{
			{Message: "kubelet is old.", Hosts: []string{"a", "b", "c"}},
		}},
		{finding.Warning, finding.ServiceDisabled.Code, []string{"c"}, []Case{
			{Message: "Disabled.", Fix: "Enable it.", Hosts: []string{"c"}},
		}},
	}, summary.Findings)
}

func TestVersionsLeaveOutHostsThatWereNotChecked(t *testing.T) {
	summary := Summarise(fleetOf(report.Result{KubeletVersion: "v1.33.1"}, report.Result{KubeletVersion: "v1.34.3"},
		report.Result{KubeletVersion: "v1.34.3"}, report.Result{Error: "no"}))
	assert.Equal(t, []Group{{"v1.34.3", 2, []string{"b", "c"}}, {"v1.33.1", 1, []string{"a"}}}, summary.Versions)
}

func started(commandLine string) report.Result {
	return report.Result{Verdict: report.Wired, OS: "linux", Kubelet: "kubelet", Argv: strings.Fields(commandLine)}
}

func configured(fields map[string]string) report.Result {
	return report.Result{OS: "linux", Config: fields}
}

func TestWhatDiffersBetweenHosts(t *testing.T) {
	type fields = map[string]string
	type results = []report.Result
	for _, c := range []struct {
		name    string
		results results
		want    string
	}{
		{"a value", results{started("--v=2"), started("--v=4"), started("--v=4")}, "--v [{4 [b c]} {2 [a]}]"},
		{"a missing flag", results{started("--v=2"), started("")}, "--v [{(not set) [b]} {2 [a]}]"},
		{"order, spelling and repeats", results{started("--v=2 --max-pods=5"), started("--max_pods 5 -v=1 --v=2")}, ""},
		{"the order of taints", results{started("--register-with-taints=a,b"), started("--register-with-taints=b,a")}, ""},
		{
			"one label of several", results{started("--node-labels=x=1,zone=p"), started("--node-labels=zone=q,x=1")},
			"--node-labels zone [{p [a]} {q [b]}]",
		},
		{
			"what names the node",
			results{
				started("--node-ip=10.0.0.1 --hostname-override=a --address=10.0.0.1"),
				started("--node-ip=10.0.0.2 --hostname-override=b --address=10.0.0.2"),
			}, "",
		},
		{
			"a node without its own value", results{started("--provider-id=x"), started("")},
			"--provider-id [{(not set) [b]} {(set for each node) [a]}]",
		},
		{
			"a node that listens everywhere", results{started("--address=10.0.0.1"), started("--address=0.0.0.0")},
			"--address [{(set for each node) [a]} {0.0.0.0 [b]}]",
		},
		{
			"a secret", results{started("--manifest-url-header=Token:hunter2"), started("")},
			"--manifest-url-header [{(hidden) [a]} {(not set) [b]}]",
		},
		{"an unknown command line", results{started("--v=2"), {OS: "linux"}}, ""},
		{"Linux and Windows", results{started("--v=2"), {OS: "windows", Argv: []string{"--v=4"}}}, ""},
		{
			"released results of two systems",
			results{{ServiceManager: "nssm"}, {ServiceManager: "windows_service"}, {ServiceManager: "systemd"}},
			"service_manager [{nssm [a]} {windows_service [b]}]",
		},
		{
			"a field", results{configured(fields{"maxPods": "50"}), configured(fields{}), configured(nil)},
			"maxPods [{(not set) [b]} {50 [a]}]",
		},
		{
			"fields that mean the same, or name the node",
			results{
				configured(fields{"syncFrequency": "120s", "kubeReserved.memory": "1Gi", "providerID": "a"}),
				configured(fields{"syncFrequency": "2m0s", "kubeReserved.memory": "1024Mi", "providerID": "b"}),
			}, "",
		},
		{
			"the drift of released results", results{{Drift: []report.Drift{{Field: "maxPods", Actual: "50"}}}, {}},
			"maxPods [{(no drift reported) [b]} {50 [a]}]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, difference := range Summarise(fleetOf(c.results...)).Differences {
				var values []string
				for _, group := range difference.Values {
					values = append(values, fmt.Sprintf("{%s %v}", group.Value, group.Hosts))
				}
				got = append(got, fmt.Sprint(difference.Name, " ", values))
			}
			assert.Equal(t, c.want, strings.Join(got, "; "))
		})
	}
}

func worded(f finding.Finding) report.Finding { return report.Describe(judge.Weigh(f)[0]) }
