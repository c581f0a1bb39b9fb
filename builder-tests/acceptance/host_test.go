package acceptance

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/masterzen/winrm"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func setting(name, fallback string) string {
	return cmp.Or(os.Getenv("KUBELETSVC_WINDOWS_"+name), fallback)
}

// host is the real Windows machine.
type host struct {
	client *winrm.Client
	useSSL bool
	// source is the body of Packer's source block.
	source string
}

func connect(t *testing.T) host {
	address := setting("HOST", "")
	if address == "" {
		t.Skip("needs a real Windows host in KUBELETSVC_WINDOWS_HOST; see docs/contributing.md")
	}
	user := setting("USER", "Administrator")
	password := setting("PASSWORD", "")
	useSSL := setting("SSL", "false") == "true"
	usualPort := "5985"
	if useSSL {
		usualPort = "5986"
	}
	port, err := strconv.Atoi(setting("PORT", usualPort))
	require.NoError(t, err)
	endpoint := winrm.NewEndpoint(address, port, useSSL, true, nil, nil, nil, time.Minute)
	client, err := winrm.NewClient(endpoint, user, password)
	require.NoError(t, err)
	source := fmt.Sprintf(`communicator = "winrm"
		winrm_host = %q
		winrm_port = %d
		winrm_username = %q
		winrm_password = base64decode(%q)
		winrm_use_ssl = %t
		winrm_no_proxy = true
		winrm_insecure = true`, address, port, user, base64.StdEncoding.EncodeToString([]byte(password)), useSSL)
	return host{client: client, useSSL: useSSL, source: source}
}

// run returns what a PowerShell script prints. The script must succeed.
func (h host) run(t *testing.T, script string) string {
	t.Helper()
	stdout, stderr, status, err := h.client.RunPSWithContext(t.Context(), "$ErrorActionPreference='Stop';"+script)
	require.NoError(t, err)
	require.Zero(t, status, "%s\n%s%s", script, stdout, stderr)
	return strings.TrimSpace(stdout)
}

// build runs Packer with these provisioner blocks, and returns its log.
func (h host) build(t *testing.T, provisioners string, env ...string) string {
	t.Helper()
	args := []string{"packer", "build", lab.Template(t, h.source, provisioners)}
	return lab.Command{Args: args, Env: env}.Run(t).OK(t)
}

// starts counts the stand-in kubelet's starts.
func (h host) starts(t *testing.T) int {
	t.Helper()
	return strings.Count(h.run(t, `if (Test-Path C:\lab\starts.log) { Get-Content C:\lab\starts.log }`), `"args"`)
}

// rights lists the access entries of the item that an expression gives.
func (h host) rights(t *testing.T, item string) []string {
	t.Helper()
	entries := h.run(t, fmt.Sprintf(`(Get-Acl (%s)).AccessToString`, item))
	return strings.Split(strings.ReplaceAll(entries, "\r", ""), "\n")
}

// otherWriters names those who can write a path without being administrators.
func (h host) otherWriters(t *testing.T, path string) string {
	t.Helper()
	return h.run(t, fmt.Sprintf(`(Get-Acl %s).Access | Where-Object {
		$_.PropagationFlags -notmatch 'InheritOnly' -and ([int]$_.FileSystemRights -band 6) -and
		$_.IdentityReference -notmatch "SYSTEM|Administrators|$env:USERNAME"
	} | ForEach-Object { $_.IdentityReference.Value }`, path))
}
