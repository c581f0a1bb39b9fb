package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestTheAgentSendsADiskImageToTheFullProgram(t *testing.T) {
	var printed strings.Builder
	assert.Equal(t, report.ExitCouldNotRun, Run([]string{"verify", "--root", "extras.go"}, &printed, &printed))
	assert.Contains(t, printed.String(), "needs the full program")
}

func TestExtrasAddCommandsAndReplaceTheEngine(t *testing.T) {
	count := func(args []string, _, _ io.Writer) int { return len(args) }
	extras := Extras{
		Commands: []Command{{Name: "count", Arguments: "WORD...", Help: "count words", Run: count}},
		Runner: func(_ context.Context, request engine.Request) report.Result {
			return report.Result{Error: "asked for " + request.Spec.Root}
		},
	}
	assert.Equal(t, 2, extras.Run([]string{"count", "a", "b"}, io.Discard, io.Discard))
	for arguments, expected := range map[string]string{
		"help":                   "  kubeletsvc count WORD...       count words\n",
		"cuont":                  "flags, count and version",
		"verify --root disk.raw": "asked for disk.raw",
	} {
		var printed strings.Builder
		extras.Run(strings.Fields(arguments), &printed, &printed)
		assert.Contains(t, printed.String(), expected)
	}
}
