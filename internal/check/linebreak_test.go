package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestLineBreaks(t *testing.T) {
	runSnapshotCases(t, lineBreaks, []snapshotCase{
		{name: "spaces and tabs", given: []edit{unitArgs("--root-dir=/a b\tc")}},
		{
			name:  "a break that ends a value",
			given: []edit{unitArgs("--v=2\n")},
			want:  []outcome{aWarning(report.LineBreak, inUnit)},
			says:  `the argument --v=2\n.`,
		},
		{
			name:  "a break that hides a flag",
			given: []edit{unitArgs("--v=2\r\n--port=1")},
			want:  []outcome{anError(report.LineBreak, inUnit)},
			says:  `--v=2\r\n--port=1`,
		},
		{
			name:  "a break before a flag",
			given: []edit{unitArgs("\n--port=1")},
			want:  []outcome{anError(report.LineBreak, inUnit)},
		},
		{
			name:  "a later break that hides a flag",
			given: []edit{unitArgs("--node-labels=a=b,\r\nc=d\r\n--port=1")},
			want:  []outcome{anError(report.LineBreak, inUnit)},
		},
		{
			name:  "breaks in two places",
			given: []edit{unitArgs("--v=2\r"), laterArgs("--port=1\n")},
			want:  []outcome{aWarning(report.LineBreak, inUnit), aWarning(report.LineBreak, inDropIn)},
		},
	})
}
