package buildertests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const secretPool = `apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: workers}
spec:
  preKubeadmCommands: [login hunter2 >>/etc/kubernetes/kubelet.conf.d/a.conf]
  joinConfiguration:
    discovery: {bootstrapToken: {token: abcdef.hunter2123456789, unsafeSkipCAVerification: true}}
    nodeRegistration: {kubeletExtraArgs: {manifest-url: "https://u:hunter2@h"}}
`

// guestWithSecrets has a service to take over, with the secret in each file that an install reads or replaces.
func guestWithSecrets(t *testing.T) lab.Guest {
	g := lab.NewLinux(t, "systemd")
	testkit.Tree{
		unitFile: "[Service]\nEnvironment=A=hunter2\n" +
			"ExecStart=/usr/bin/kubelet --manifest-url=https://h/?t=hunter2\n",
		"/etc/default/kubelet": "B=hunter2\nKUBELET_EXTRA_ARGS=--manifest-url-header=A:hunter2\n",
	}.Write(t, g.Path("/"))
	return g
}

// The command's own test has more places. This one is about what Packer and Ansible add: logs, diffs and warnings.
func TestNoFrontShowsASecret(t *testing.T) {
	forEach(t, []string{"packer", "ansible"}, func(t *testing.T, front string) {
		g := guestWithSecrets(t)
		folder := t.TempDir()
		lab.Put(t, folder+"/pool.yaml", secretPool)
		options := lab.Options{
			"extra_args":     []string{"--manifest-url-header=B:hunter2"},
			"environment":    map[string]string{"C": "hunter2"},
			"kubelet_config": "staticPodURLHeader: {C: [hunter2]}",
			"kubeadm_config": []string{folder + "/pool.yaml"},
		}
		printed := map[string]func(*testing.T, lab.Guest, lab.Options, string) string{
			"packer": installWithPackersLog, "ansible": installAndRemoveWithAnsible,
		}[front](t, g, options, folder)

		reports, err := filepath.Glob(folder + "/report*")
		require.NoError(t, err)
		require.Len(t, reports, len(report.Formats))
		for _, file := range reports {
			printed += lab.Get(t, file)
		}
		assert.Contains(t, printed, "flags-dropped")
		assert.Contains(t, printed, "https://u:(hidden)@h")
		assert.NotContains(t, printed, "hunter2")
	})
}

func installWithPackersLog(t *testing.T, g lab.Guest, options lab.Options, folder string) string {
	blocks := `provisioner "kubelet" {` + "\n"
	for name, value := range options {
		blocks += fmt.Sprintf("%s = %s\n", name, report.ASCIIJSON(value))
	}
	blocks += fmt.Sprintf("report_file = %q\n}\n", folder+"/report.json")
	for _, ending := range []string{"xml", "sarif", "txt"} {
		blocks += fmt.Sprintf("provisioner \"kubelet-verify\" {\nkubeadm_config = [%q]\nreport_file = %q\n}\n",
			folder+"/pool.yaml", folder+"/report."+ending)
	}
	out := lab.Installed(t).Run(t, "env", "PACKER_LOG=1", "packer", "build", lab.Template(t, g.PackerSource(), blocks))
	return out.OK(t) + out.Stderr
}

func installAndRemoveWithAnsible(t *testing.T, g lab.Guest, options lab.Options, folder string) string {
	// The options are variables, because Ansible quotes the playbook's own lines beside a warning.
	vars := g.AnsibleVars()
	vars["folder"] = folder
	for name, value := range options {
		vars["kubeletsvc_"+name] = value
	}
	const tasks = `- import_role: {name: kubeletsvc.node.kubelet}
  vars: {kubeletsvc_report_file: "{{ folder }}/report.json"}
- kubeletsvc.node.kubelet_verify:
    kubeadm_config: "{{ kubeletsvc_kubeadm_config }}"
    report_file: "{{ folder }}/report.{{ item }}"
  loop: [xml, sarif]
- kubeletsvc.node.kubelet_service: {state: absent, report_file: "{{ folder }}/report.txt"}
- debug: {var: kubeletsvc_result}`
	out := lab.Play(t, vars, tasks, "--diff", "-v")
	return out.OK(t) + out.Stderr
}

func TestAFileThatMayNotBeReadIsNoPass(t *testing.T) {
	t.Parallel()
	public := lab.PublicDir(t)
	root := nodeFolder(t, testkit.Tree{
		"/etc/kubernetes/kubelet.conf": "kind: Config\n",
		"/etc/containerd/config.toml":  "version = 2\n",
		"/etc/fstab":                   "\n",
		configFile:                     "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n",
	})
	lab.Run(t, "cp", "-a", root, public+"/image").OK(t)
	lab.Run(t, "cp", lab.Repo("bin/kubeletsvc"), public).OK(t)
	lab.Run(t, "chmod", "-R", "a+rX", public).OK(t)
	verify := lab.Command{
		Args: strings.Fields("setpriv --reuid=65534 --regid=65534 --clear-groups ./kubeletsvc verify --root=image"),
		Dir:  public,
	}
	verify.Run(t).OK(t)
	for _, name := range []string{configFile, "/etc/kubernetes", "/etc/containerd/config.toml", "/etc/fstab"} {
		require.NoError(t, os.Chmod(public+"/image"+name, 0o700))
		out := verify.Run(t)
		assert.Equal(t, report.ExitCouldNotRun, out.Status, name)
		assert.Regexp(t, name+".*permission denied; run as a user who can read", out.Stderr)
		require.NoError(t, os.Chmod(public+"/image"+name, 0o755))
	}
}
