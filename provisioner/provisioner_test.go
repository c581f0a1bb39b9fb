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
	"sync/atomic"
	"testing"
	"time"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// localShell runs commands as a chroot builder does: double-quoted, through another shell.
type localShell struct {
	packersdk.Communicator
	// tamper spoils or delays the guest program's upload.
	tamper func(content []byte) ([]byte, error)
	// closed makes every later command fail, as when Packer has closed the connection.
	closed atomic.Bool
	// uploads has the content of each upload.
	uploads []string
}

func (c *localShell) Start(_ context.Context, remote *packersdk.RemoteCmd) error {
	if c.closed.Load() {
		return errors.New("the connection is closed")
	}
	cmd := exec.Command("sh", "-c", "sh -c "+strconv.Quote(remote.Command))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = remote.Stdin, remote.Stdout, remote.Stderr
	go func() {
		_ = cmd.Run()
		remote.SetExited(cmd.ProcessState.ExitCode())
	}()
	return nil
}

func (c *localShell) Upload(path string, source io.Reader, _ *os.FileInfo) error {
	content, err := io.ReadAll(source)
	c.uploads = append(c.uploads, string(content))
	if c.tamper != nil && strings.HasSuffix(path, "/kubeletsvc") {
		content, err = c.tamper(content)
	}
	return errors.Join(os.WriteFile(path, content, 0o600), err)
}

const wired = `echo 'Last login: today'; printf '{\n"verdict": "wired"}'`

// outcome is what a build's user gets to see.
type outcome struct {
	said, reported string
	err            error
}

// provision runs a script as the guest program, and checks that nothing staged is left.
func provision(ctx context.Context, t *testing.T, comm *localShell, script string) outcome {
	dir := t.TempDir()
	staging := filepath.Join(dir, "it's staged")
	require.NoError(t, os.Mkdir(staging, 0o755))
	program := "#!/bin/sh\n[ $1 = version ] && exit\n" + script + "\n"
	require.NoError(t, os.WriteFile(dir+"/program", []byte(program), 0o644))
	p := NewVerify()
	require.NoError(t, p.Prepare(map[string]any{
		"guest_binary":      dir + "/program",
		"staging_directory": staging,
		"use_sudo":          false,
		"report_file":       dir + "/report.json",
	}))
	var log lockedBuffer
	err := p.Provision(ctx, &packersdk.BasicUi{Writer: &log}, comm, map[string]any{"ConnType": "ssh"})
	assert.Eventually(t, func() bool {
		left, _ := os.ReadDir(staging)
		return len(left) == 0
	}, 10*time.Second, 10*time.Millisecond, "the staging folder must go")
	reported, _ := os.ReadFile(dir + "/report.json")
	return outcome{said: log.String(), reported: string(reported), err: err}
}

func TestOnlyAParsedWiredResultPasses(t *testing.T) {
	require.NoError(t, provision(t.Context(), t, &localShell{}, wired).err)
	for _, c := range []struct{ name, script, want string }{
		{"silence", "exit 0", "gave no result"},
		{"no verdict", `printf '{\n}'`, "gave no result"},
		{"cut short", `printf '{\n"verdict": "wi'`, "gave no result"},
		{"wired with a failing status", wired + "; exit 1", "cannot be trusted"},
		{"a made-up verdict", `printf '{\n"verdict": "fine"}'`, "cannot be trusted"},
		{"unknown", `printf '{\n"verdict": "unknown"}'`, "could not tell"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := provision(t.Context(), t, &localShell{}, c.script)
			assert.ErrorContains(t, got.err, c.want)
			assert.Contains(t, got.reported, `"verdict": "unknown"`, "the report is written on failure too")
		})
	}
}

func TestAFailuresDetailsArePrintedOnce(t *testing.T) {
	got := provision(t.Context(), t, &localShell{},
		`printf '{\n"verdict": "not_wired", "findings": [{"severity": "error", "message": "The detail."}]}'; exit 1`)
	require.ErrorContains(t, got.err, "not wired")
	assert.NotContains(t, got.err.Error(), "The detail.")
	assert.Equal(t, 1, strings.Count(got.said, "The detail."))
}

func TestBrokenUploads(t *testing.T) {
	for _, c := range []struct {
		name string
		err  error
		want string
	}{
		{"with an error", errors.New("connection reset"), "connection reset"},
		{"cut short in silence", nil, "running the guest program in"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cut := func(content []byte) ([]byte, error) { return content[:len(content)-1], c.err }
			got := provision(t.Context(), t, &localShell{tamper: cut}, wired)
			assert.ErrorContains(t, got.err, "could not get the guest program running")
			assert.Contains(t, got.said, c.want)
		})
	}
}

func TestACancelledUploadLeavesNothingEvenIfTheConnectionIsClosed(t *testing.T) {
	defer func(usual time.Duration) { progressInterval = usual }(progressInterval)
	progressInterval = 10 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	comm := &localShell{}
	comm.tamper = func([]byte) ([]byte, error) {
		time.Sleep(100 * time.Millisecond)
		comm.closed.Store(true)
		cancel()
		select {}
	}
	got := provision(ctx, t, comm, wired)
	assert.ErrorIs(t, got.err, context.Canceled)
	assert.Contains(t, got.said, "Uploading the guest program")
}

func TestACancelledRunKeepsItsFolderUntilItHasEnded(t *testing.T) {
	marks := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool {
			_, err := os.Stat(marks + "/started")
			return err == nil
		}, 10*time.Second, 5*time.Millisecond)
	}()
	// The program's own shell gets the hang-up, as it does from a terminal that is closed.
	script := "cd " + marks + `; kill -HUP $PPID; touch started; sleep 0.5; [ -e "$0" ] && touch intact`
	assert.ErrorIs(t, provision(ctx, t, &localShell{}, script).err, context.Canceled)
	assert.FileExists(t, marks+"/intact")
}

func TestOnlyLegacyTemplatesAreInterpolated(t *testing.T) {
	packer := map[string]any{"packer_user_variables": map[string]string{"v": "2"}}
	legacy, err := decode(spec.Install, []any{map[string]any{"extra_args": []any{"--v={{user `v`}}"}}, packer}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"--v=2"}, legacy.request.Spec.ExtraArgs)

	hcl, err := decode(spec.Install, []any{packer, cty.ObjectVal(map[string]cty.Value{
		"extra_args":    cty.ListVal([]cty.Value{cty.StringVal("--v={{user `v`}}")}),
		"root":          cty.UnknownVal(cty.String),
		"sudo_password": cty.StringVal("hunter2"),
	})}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"--v={{user `v`}}"}, hcl.request.Spec.ExtraArgs)
	assert.NotContains(t, hcl.request.Options, "sudo_password")
}
