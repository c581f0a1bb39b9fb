package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestOutage(t *testing.T) {
	is := func(down start.Outage) edit { return func(s *start.Snapshot) { s.Outage = &down } }
	installing := func(s *start.Snapshot) { s.Installing = true }
	down := []outcome{anError(KubeletDown, inUnit)}
	runSnapshotCases(t, outage, []snapshotCase{
		{name: "a working kubelet"},
		{"a crash loop", []edit{is(start.Outage{Retrying: true, Complaint: "swap is on."})}, down,
			"does not stay up. Its last complaint: swap is on.\n"},
		{"a failed service", []edit{is(start.Outage{Failed: true, Complaint: "swap is on"})}, down,
			"is not running. Its last complaint: swap is on.\n"},
		{"an old complaint does not explain an orderly stop", []edit{is(start.Outage{Complaint: "old"})}, down,
			"is not running.\n"},
		{"an install may be the repair", []edit{is(start.Outage{Retrying: true}), installing},
			[]outcome{aWarning(KubeletDown, inUnit)}, "does not stay up"},
	})
}

func TestOnlyAnOrderlyStopLeavesTheStartAccepted(t *testing.T) {
	for down, want := range map[start.Outage]report.Startup{
		{Retrying: true}:               report.Refused,
		{Failed: true, Complaint: "x"}: report.Refused,
		{Complaint: "old"}:             report.Accepted,
	} {
		s := soundSnapshot()
		s.Kubelet.Answer.Verdict = ask.Accepted
		s.Outage = &down
		assert.Equal(t, want, Startup(s, outage(s)), "%+v", down)
	}
}
