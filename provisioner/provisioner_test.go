package provisioner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// localShell runs commands as a chroot builder does: double-quoted, through another shell.
type localShell struct {
	packersdk.Communicator
	// tamper spoils or delays the guest program's upload.
	tamper func(content []byte) ([]byte, error)
}

func (localShell) Start(ctx context.Context, remote *packersdk.RemoteCmd) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", "sh -c "+strconv.Quote(remote.Command))
	cmd.Stdout, cmd.Stderr = remote.Stdout, remote.Stderr
	_ = cmd.Run()
	remote.SetExited(cmd.ProcessState.ExitCode())
	return nil
}

func (c localShell) Upload(path string, source io.Reader, _ *os.FileInfo) error {
	content, err := io.ReadAll(source)
	if c.tamper != nil && strings.HasSuffix(path, "/kubeletsvc") {
		content, err = c.tamper(content)
	}
	return errors.Join(os.WriteFile(path, content, 0o600), err)
}

const wired = "echo 'Last login: today'; printf '{\\n\"verdict\": \"wired\"}'"

// provision runs a script as the guest program, and checks that nothing staged is left.
func provision(ctx context.Context, t *testing.T, comm localShell, script string) (said, reported string, err error) {
	dir := t.TempDir()
	staging := filepath.Join(dir, "it's staged")
	require.NoError(t, os.Mkdir(staging, 0o755))
	require.NoError(t, os.WriteFile(dir+"/program", []byte("#!/bin/sh\n[ $1 = version ] && exit\n"+script+"\n"), 0o644))
	p := NewVerify()
	require.NoError(t, p.Prepare(map[string]any{"guest_binary": dir + "/program", "staging_directory": staging, "use_sudo": false, "report_file": dir + "/report.json"}))
	var log lockedBuffer
	err = p.Provision(ctx, &packersdk.BasicUi{Writer: &log}, comm, map[string]any{})
	left, _ := os.ReadDir(staging)
	assert.Empty(t, left)
	written, _ := os.ReadFile(dir + "/report.json")
	return log.String(), string(written), err
}

func TestOnlyAParsedWiredResultPasses(t *testing.T) {
	_, _, err := provision(t.Context(), t, localShell{}, wired)
	require.NoError(t, err)
	for script, cause := range map[string]string{
		"exit 0": "gave no result", `printf '{\n}'`: "gave no result", `printf '{\n"verdict": "wi'`: "gave no result", wired + "; exit 1": "cannot be trusted",
		`printf '{\n"verdict": "fine"}'`: "cannot be trusted", `printf '{\n"verdict": "unknown"}'`: "could not tell",
	} {
		_, reported, err := provision(t.Context(), t, localShell{}, script)
		assert.ErrorContains(t, err, cause, script)
		assert.Contains(t, reported, `"verdict": "unknown"`, "the report is written on failure too")
	}
}

func TestBrokenUploads(t *testing.T) {
	for cause, dropped := range map[string]error{"connection reset": errors.New("connection reset"), "could not get the guest program running": nil} {
		_, _, err := provision(t.Context(), t, localShell{tamper: func(content []byte) ([]byte, error) { return content[:len(content)-1], dropped }}, wired)
		assert.ErrorContains(t, err, cause)
	}
}

func TestSlowUploadShowsProgressAndCanBeCancelled(t *testing.T) {
	defer func(usual time.Duration) { progressInterval = usual }(progressInterval)
	progressInterval = 10 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	said, _, err := provision(ctx, t, localShell{tamper: func([]byte) ([]byte, error) {
		time.Sleep(100 * time.Millisecond)
		cancel()
		select {}
	}}, wired)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, said, "Uploading the guest program")
}

func TestOnlyLegacyTemplatesAreInterpolated(t *testing.T) {
	packer := map[string]any{"packer_user_variables": map[string]string{"v": "2"}}
	legacy, err := decode(spec.Install, []any{map[string]any{"extra_args": []any{"--v={{user `v`}}"}}, packer}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"--v=2"}, legacy.spec.ExtraArgs)

	hcl, err := decode(spec.Install, []any{packer, cty.ObjectVal(map[string]cty.Value{
		"extra_args": cty.ListVal([]cty.Value{cty.StringVal("--v={{user `v`}}")}), "root": cty.UnknownVal(cty.String), "sudo_password": cty.StringVal("hunter2"),
	})}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"--v={{user `v`}}"}, hcl.spec.ExtraArgs)
	assert.NotContains(t, hcl.guestOptions, "sudo_password")
}
