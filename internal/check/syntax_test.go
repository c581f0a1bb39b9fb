package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestArgumentSyntax(t *testing.T) {
	runSnapshotCases(t, argumentSyntax, []snapshotCase{
		{
			name:  "every sound form",
			given: []edit{unitArgs("--v=2", "--port", "1", "--resolv-conf=", "--fail-swap-on")},
		},
		{name: "a value with a space", given: []edit{unitArgs("--root-dir=/a b")}},
		{
			name:  "an empty argument",
			given: []edit{unitArgs("--v=2"), laterArgs("")},
			want:  []outcome{anError(report.EmptyArgument, inDropIn)},
		},
		{
			name:  "a stray word",
			given: []edit{unitArgs("--v=2", "oops")},
			want:  []outcome{anError(report.StrayWord, inUnit)},
			says:  "gets oops,",
		},
		{
			name:  "a switch with its value apart",
			given: []edit{unitArgs("--fail-swap-on", "false")},
			want:  []outcome{anError(report.StrayWord, inUnit)},
			says:  "gets false,",
		},
		{
			name:  "a question",
			given: []edit{unitArgs("--version")},
			want:  []outcome{anError(report.FlagRejected, inUnit)},
			says:  "With --version,",
		},
		{
			name:  "no value at the end",
			given: []edit{unitArgs("--node-ip")},
			want:  []outcome{anError(report.FlagLacksValue, inUnit)},
			says:  "--node-ip has no value",
		},
		{
			name:  "the next flag as a value",
			given: []edit{unitArgs("--node-ip", "--v=2")},
			want:  []outcome{anError(report.FlagLacksValue, inUnit)},
		},
		{
			name:  "two flags in one argument",
			given: []edit{unitArgs("--root-dir=/a --v=2")},
			want:  []outcome{aWarning(report.JoinedFlags, inUnit)},
			says:  "'--root-dir=/a --v=2' is one argument",
		},
		{
			name:  "quotes that kubelet survives",
			given: []edit{unitArgs("--cgroup-root=''")},
			want:  []outcome{aWarning(report.LiteralQuotes, inUnit)},
		},
		{
			name:  "quotes that stop kubelet",
			given: []edit{unitArgs(`--enforce-node-allocatable=""`)},
			want:  []outcome{anError(report.LiteralQuotes, inUnit)},
		},
	})
}
