package isolate

import (
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// In these tests the reader is the test program, and a job's path says how a library misbehaves.
func TestMain(m *testing.M) {
	serveIfReader(misbehave)
	os.Exit(m.Run())
}

func misbehave(work job, progress func(int64), _ io.Writer) report.Result {
	switch work.Path {
	case "panic":
		panic("index out of range")
	case "panic elsewhere":
		go panic("index out of range")
		time.Sleep(time.Hour)
	case "loop":
		time.Sleep(time.Hour)
	case "allocate":
		huge := make([]byte, maxMemory)
		time.Sleep(time.Hour)
		runtime.KeepAlive(huge)
	case "slow":
		for range 25 {
			progress(1 << 20)
			time.Sleep(100 * time.Millisecond)
		}
	}
	return report.Result{Verdict: report.Wired}
}

func TestAMisbehavingLibraryGivesAMessage(t *testing.T) {
	t.Parallel()
	for behaviour, says := range map[string]string{
		"panic":           "ended in a crash: index out of range",
		"panic elsewhere": "ended in a crash",
		"allocate":        "more than 1024 MiB of memory",
	} {
		result, err := job{Path: behaviour, Patience: time.Minute}.inReader(t.Context(), nil)
		if err != nil {
			result = report.Failure(err)
		}
		assert.Regexp(t, "is damaged.*"+says, result.Error)
	}
	result, err := job{Path: "loop", Patience: watchInterval}.inReader(t.Context(), nil)
	require.NoError(t, err)
	assert.Regexp(t, "is damaged.*no progress", result.Error)
}

func TestASlowReadGoesOnAndShowsProgress(t *testing.T) {
	t.Parallel()
	var terminal bytes.Buffer
	result, err := job{Path: "slow", Patience: 2 * time.Second, ShowsProgress: true}.inReader(t.Context(), &terminal)
	require.NoError(t, err)
	assert.Equal(t, report.Wired, result.Verdict)
	assert.Regexp(t, `Reading the image: [1-9]\d* MiB in \d+ s`, terminal.String())
	assert.True(t, strings.HasSuffix(terminal.String(), eraseLine))
}

func TestAnInterruptIsNotCalledDamage(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
	defer cancel()
	_, err := job{Path: "loop", Patience: time.Minute}.inReader(ctx, nil)
	assert.ErrorContains(t, err, "interrupted")
}
