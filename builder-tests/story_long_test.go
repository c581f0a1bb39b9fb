//go:build long

package buildertests

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestAnImageFromQEMUJoinsAsPredicted(t *testing.T) {
	lab.Require(t)
	spec := bootedTemplates["labels-and-taints"].spec
	folder := t.TempDir()
	lab.Put(t, filepath.Join(folder, "workers.yaml"), workerConfig(spec))
	home := lab.Installed(t)
	home.InstallQEMUPlugin(t)
	build := lab.Command{Env: home.Env(), Dir: folder, Timeout: 3 * lab.VMPatience, Args: []string{
		"packer", "build", "-var=image=" + lab.BaseDisk(), "-var=password=builder", "-var=accelerator=tcg",
		"-var=template=workers.yaml", lab.Repo("examples/packer/qemu.pkr.hcl"),
	}}
	output := build.Run(t).OK(t)
	t.Log(output)
	assert.Contains(t, output, "(systemd, live check)")

	var checked report.Result
	require.NoError(t, json.Unmarshal([]byte(lab.Get(t, filepath.Join(folder, "kubelet-report.json"))), &checked))
	requireWired(t, checked, report.Static)
	// The base has no cloud-init and does not forward packets. The lab runs kubeadm itself, and skips that check.
	requireFinding(t, checked, finding.BootAgentMissing.Code)
	requireFinding(t, checked, finding.PreflightFails.Code)
	assert.Len(t, checked.Findings, 2)
	require.Len(t, checked.Joins, 1)

	vm := lab.NewVM(t, filepath.Join(folder, "output-node/node.qcow2"))
	var predicted report.Node
	filled := strings.ReplaceAll(string(report.ASCIIJSON(checked.Joins[0].Node)), "{{ local_hostname }}", vm.Name)
	require.NoError(t, json.Unmarshal([]byte(filled), &predicted))
	require.Equal(t, map[string]string{"pool": "a", "tier": "b"}, predicted.Labels)
	require.Contains(t, predicted.Taints, "gpu=a100:NoSchedule")
	require.Contains(t, predicted.Argv, "--max-pods=50")
	requireAsPredicted := func() {
		vm.AwaitLog(t, kubeletHasStarted)
		actual := registeredNode(t, vm, vm.Name)
		assert.Equal(t, predicted.Argv, actual.Argv)
		assert.Equal(t, predicted.Labels, actual.Labels)
		assert.ElementsMatch(t, predicted.Taints, actual.Taints)
		assert.Equal(t, predicted.ProviderID, actual.ProviderID)
	}

	vm.StartJoin(t, spec)
	vm.AwaitLog(t, kubeadmHasJoined)
	requireAsPredicted()

	// The Node would keep its labels and taints even if kubelet never came back, so kubelet must report the new boot.
	vm.Reboot(t)
	bootID := vm.Shell(t, "cat /proc/sys/kernel/random/boot_id").OK(t)
	lab.Kubectl(t, "wait", "node/"+vm.Name+"-node", "--for=jsonpath={.status.nodeInfo.bootID}="+bootID,
		"--timeout=8m").OK(t)
	requireAsPredicted()
}
