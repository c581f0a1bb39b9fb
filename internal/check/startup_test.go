package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestStartup(t *testing.T) {
	validated := func(s *start.Snapshot) { s.Kubelet.Answer.Verdict = ask.Accepted }
	hidden := func(s *start.Snapshot) { s.Command.Known = false }
	fatal := one(SwapOn.Errorf(inUnit, "").Stopping())
	doubtful := one(SwapOn.Warnf(inUnit, "").Stopping())
	harmless := one(report.ConfigDrift.Errorf(inUnit, ""))
	for _, c := range []struct {
		name     string
		given    []edit
		findings []report.Finding
		want     report.Startup
	}{
		{"kubelet was not asked", nil, nil, report.NoKnownFault},
		{"kubelet validated it", []edit{validated}, nil, report.Accepted},
		{"an error that does not stop kubelet", []edit{validated}, harmless, report.Accepted},
		{"a warning that may stop kubelet", []edit{validated}, doubtful, report.NoKnownFault},
		{"an error that stops kubelet", []edit{validated}, fatal, report.Refused},
		{"an unknown command line", []edit{hidden}, nil, ""},
	} {
		assert.Equal(t, c.want, Startup(soundSnapshot(c.given...), c.findings), c.name)
	}
}
