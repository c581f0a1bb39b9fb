package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// Home is a user's home folder, with whatever plugin and collection are installed in it.
type Home string

var installed sync.Once

// Installed returns a home into which the checkout's build has been installed.
func Installed(t testing.TB) Home {
	t.Helper()
	home := Home(filepath.Join(Scratch, "home"))
	installed.Do(func() { home.Run(t, Repo("scripts/install.sh"), version.Number).OK(t) })
	return home
}

// Env makes Packer and Ansible use this home and nothing else.
func (h Home) Env() []string {
	home := string(h)
	return []string{
		"LC_ALL=C.UTF-8",
		"CHECKPOINT_DISABLE=1",
		"PACKER_PLUGIN_PATH=" + home + "/plugins",
		"PACKER_CONFIG_DIR=" + home,
		"PACKER_NO_COLOR=1",
		"ANSIBLE_HOME=" + home,
		"ANSIBLE_COLLECTIONS_PATH=" + home + "/collections",
		"ANSIBLE_NOCOLOR=1",
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + socketDir(),
		"PYTHONDONTWRITEBYTECODE=",
		"PYTHONPYCACHEPREFIX=" + filepath.Join(Scratch, "pycache"),
		"PYTHONPATH=" + filepath.Join(Dir, "debs/winrm/usr/lib/python3/dist-packages"),
	}
}

// socketDir is not under Scratch, because the path of a socket is limited to about 100 bytes.
func socketDir() string { return "/tmp/ssh-" + filepath.Base(Scratch) }

// Run runs Packer, Ansible or anything else with this home.
func (h Home) Run(t testing.TB, args ...string) Output {
	t.Helper()
	return Command{Args: args, Env: h.Env(), Dir: Scratch}.Run(t)
}

// OldPacker is the release that image-builder pins.
func OldPacker() string { return filepath.Join(Dir, "old_packer/bin/packer") }

// OldAnsible is the command for a program of ansible-core 2.14.
func OldAnsible(program string) []string {
	libraries := filepath.Join(Dir, "debs/%s/usr/lib/python3/dist-packages")
	return []string{"env", "PYTHONPATH=" + fmt.Sprintf(libraries+":"+libraries, "ansible", "winrm"),
		filepath.Join(Dir, "debs/python/bin/python"), filepath.Join(Dir, "debs/ansible/usr/bin", program)}
}

// Template writes an HCL template that runs the provisioner blocks on a null source.
func Template(t testing.TB, source, provisioners string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "build.pkr.hcl")
	const template = `source "null" "guest" {
%s
}
build {
sources = ["null.guest"]
%s
}
`
	Put(t, path, fmt.Sprintf(template, source, provisioners))
	return path
}

// Inventory writes an inventory of one host.
func Inventory(t testing.TB, vars map[string]any) string {
	t.Helper()
	encoded, err := json.Marshal(map[string]any{"all": map[string]any{"hosts": map[string]any{"guest": vars}}})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "inventory.json")
	Put(t, path, string(encoded))
	return path
}

// Play runs tasks, written in YAML, on a host.
func Play(t testing.TB, vars map[string]any, tasks string, args ...string) Output {
	t.Helper()
	path := filepath.Join(t.TempDir(), "playbook.yml")
	Put(t, path, "- hosts: all\n  gather_facts: false\n  tasks:"+strings.ReplaceAll("\n"+tasks, "\n", "\n  ")+"\n")
	return Installed(t).Run(t, append([]string{"ansible-playbook", "-i", Inventory(t, vars), path}, args...)...)
}

// Options are a provisioner's or a module's.
type Options map[string]any

// Front installs, or only verifies, through a real tool.
type Front func(t testing.TB, g Guest, install bool, options Options) (report.Result, Output)

// Packer is the Front that runs packer build.
func Packer(t testing.TB, g Guest, install bool, options Options) (report.Result, Output) {
	t.Helper()
	reportFile := filepath.Join(t.TempDir(), "reports/result.json")
	provisioner := "kubelet-verify"
	if install {
		provisioner = "kubelet"
	}
	block := fmt.Sprintf("provisioner %q {\nreport_file = %q\n", provisioner, reportFile)
	for name, value := range options {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		block += name + " = " + string(encoded) + "\n"
	}
	out := Installed(t).Run(t, "packer", "build", Template(t, g.PackerSource(), block+"}"))
	content, err := os.ReadFile(reportFile)
	require.NoError(t, err, "%s", out)
	return frontResult(t, content, out), out
}

// Ansible is the Front that runs ansible-playbook.
func Ansible(t testing.TB, g Guest, install bool, options Options) (report.Result, Output) {
	t.Helper()
	encoded, err := json.Marshal(options)
	require.NoError(t, err)
	module := "kubelet_verify"
	if install {
		module = "kubelet_service"
	}
	out := Play(t, g.AnsibleVars(), fmt.Sprintf("- kubeletsvc.node.%s: %s", module, encoded), "-v")
	_, printed, found := strings.Cut(out.Stdout, "=> ")
	require.True(t, found, "%s", out)
	line, _, _ := strings.Cut(printed, "\n")
	return frontResult(t, []byte(line), out), out
}

func frontResult(t testing.TB, content []byte, out Output) report.Result {
	t.Helper()
	var result report.Result
	require.NoError(t, json.Unmarshal(content, &result), "%s", out)
	require.Equal(t, result.ExitStatus() == report.ExitOK, out.Status == 0, "%s", out)
	return result
}
