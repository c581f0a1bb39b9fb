package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestNoPlainAdviceToRestartAKubeletThatWouldStop(t *testing.T) {
	result := report.Result{RestartRequired: true}
	result.Add(report.Finding{Code: report.ProcessStale, Fix: "Restart kubelet."})
	WarnAgainstRestart(result.Findings)
	assert.Equal(t, "Restart kubelet.", result.Findings[0].Fix)
	assert.Contains(t, result.Text(false), "Restart kubelet for this")

	result.Add(report.Finding{Code: CheckpointCorrupt}.Stopping())
	WarnAgainstRestart(result.Findings)
	assert.Contains(t, result.Findings[0].Fix, "First correct")
	assert.NotContains(t, result.Text(false), "Restart kubelet for this")
	assert.Contains(t, result.Text(false), "before you restart")
}
