package engine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestABlindSpotMakesAnyVerdictUnknown(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, os.DirFS("../../examples/demo/image")))
	w := target.Folder(target.Linux, root)
	request := Request{Operation: spec.Verify, Spec: spec.Defaults()}
	require.Equal(t, report.ExitFailed, RunOn(t.Context(), w, request).ExitStatus())

	w.BlindSpots = []target.BlindSpot{{File: "/", Reason: "The journal is not replayed.", Fix: "Replay it."}}
	result := RunOn(t.Context(), w, request)
	assert.Equal(t, report.ExitUnknown, result.ExitStatus())
	assert.Equal(t, finding.ImageStale.Code, result.Findings[0].Code)
	assert.Greater(t, len(result.Findings), 1, "what was found stays")
	assert.Empty(t, result.Startup)

	request.Spec.IgnoreFindings = []string{string(finding.ImageStale.Code)}
	assert.Equal(t, report.ExitUnknown, RunOn(t.Context(), w, request).ExitStatus())
}
