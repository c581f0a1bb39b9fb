package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func TestAVerboseRunNamesEachFileOnceAndShowsNoContent(t *testing.T) {
	g := linuxImage(t, testkit.Tree{
		unitFile:                     wiredUnit,
		extraFile:                    "HTTPS_PROXY=http://user:hunter2@proxy\n",
		unitFile + ".d/\x1b[2J.conf": "[Service]\n",
	})
	var log strings.Builder
	result := RunOn(t.Context(), g.Writable, Request{Operation: spec.Verify, Spec: spec.Defaults(), Verbose: &log})
	require.Equal(t, report.Wired, result.Verdict, result.Text(false))
	assert.Equal(t, g.verify(nil), result)
	for _, name := range []string{unitFile, extraFile, "/usr/bin/kubelet"} {
		assert.Equal(t, 1, strings.Count(log.String(), "kubeletsvc: read "+name+"\n"), name)
	}
	assert.NotContains(t, log.String(), "hunter2")
	assert.NotContains(t, log.String(), "\x1b")
}

func TestAVerboseRunNamesCommandsWithoutKubeletsFlags(t *testing.T) {
	var log strings.Builder
	ctx := logVerbosely(t.Context(), linuxImage(t).Target, &log)
	for range 3 {
		_, _ = process.Run(ctx, "/absent/systemctl", "show", "kubelet")
	}
	_, _ = process.Run(ctx, "/absent/kubelet", "--version", "--token", "hunter2")
	assert.Equal(t, "kubeletsvc: run /absent/systemctl show kubelet\nkubeletsvc: run /absent/kubelet --version\n",
		log.String())
}
