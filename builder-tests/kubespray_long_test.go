//go:build long

package buildertests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// renderKubespray has Ansible fill in kubespray's own templates for kubelet's unit and environment file.
const renderKubespray = `
- hosts: localhost
  gather_facts: false
  vars:
    bin_dir: /usr/bin
    kube_config_dir: /etc/kubernetes
    container_manager: containerd
    cloud_provider: external
    kube_log_level: 2
    kubelet_runtime_cgroups: /system.slice/containerd.service
    kubelet_custom_flags: []
    kubelet_systemd_hardening: false
    system_reserved: false
    kube_reserved: false
  tasks:
    - ansible.builtin.template:
        src: "{{ checkout }}/roles/kubernetes/node/templates/{{ item }}.j2"
        dest: "{{ output }}/{{ item }}"
      loop: [kubelet.service, kubelet.env.v1beta1]
`

func TestAKubesprayNodePassesAndShowsItsDrift(t *testing.T) {
	checkout := os.Getenv("KUBELETSVC_KUBESPRAY")
	if checkout == "" {
		t.Skip("left out: set KUBELETSVC_KUBESPRAY to a checkout of kubernetes-sigs/kubespray")
	}
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	install(t, g)
	g.Join(t)

	dir := t.TempDir()
	lab.Put(t, dir+"/render.yml", renderKubespray)
	address := strings.TrimSpace(g.Shell(t, "hostname -I | cut -d' ' -f1").OK(t))
	lab.Run(t, "ansible-playbook", "-i", "localhost,", "-c", "local", dir+"/render.yml", "-e",
		fmt.Sprintf("checkout=%s output=%s kubelet_address=%s kube_override_hostname=%s", checkout, dir, address, g.Name),
	).OK(t)
	g.Shell(t, "systemctl stop kubelet; rm -rf "+unitFile+".d").OK(t)
	g.Shell(t, "cp "+configFile+" /etc/kubernetes/kubelet-config.yaml").OK(t)
	write(t, g, unitFile, lab.Get(t, dir+"/kubelet.service"))
	write(t, g, "/etc/kubernetes/kubelet.env", lab.Get(t, dir+"/kubelet.env.v1beta1"))
	configMap := lab.Kubectl(t, "-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml").OK(t)
	write(t, g, "/lab/expected.yaml", configMap)
	g.Shell(t, "systemctl daemon-reload; systemctl start kubelet").OK(t)

	audit := func(args ...string) report.Result {
		return lab.Result(t, g, append([]string{"verify", "--verify-method=passive"}, args...)...)
	}
	assert.Contains(t, requireFinding(t, audit(), finding.FlagsLost.Code).Fix, "flags_file")

	// kubespray passes --v, which does shadow the ConfigMap.
	options := []string{
		"--flags-file=none", "--expected-config=/lab/expected.yaml", "--ignore-findings=config-drift:logging.verbosity",
	}
	healthy := audit(options...)
	require.Equal(t, report.ExitOK, healthy.ExitStatus(), healthy.Text(false))
	assert.Equal(t, report.Running, healthy.Method)
	assert.Equal(t, report.NotJudged, healthy.Verdict)
	assert.Empty(t, healthy.Findings)

	g.Shell(t, "echo 'maxPods: 7' >> /etc/kubernetes/kubelet-config.yaml").OK(t)
	drifted := audit(options...)
	assert.Equal(t, report.ExitFailed, drifted.ExitStatus())
	assert.Equal(t, "/etc/kubernetes/kubelet-config.yaml", requireFinding(t, drifted, finding.ConfigDrift.Code).File)
}
