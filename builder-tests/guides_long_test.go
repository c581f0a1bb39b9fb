//go:build long

package buildertests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestGuideToAuditsOfNodesAndUpgrades(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	reader := auditImages(t)
	lab.Put(t, reader.path("inventory"), reader.take(t, "ini"))
	// Both nodes have kubelet 1.29. The second has a flag that the next kubelet has lost.
	extraArgs := map[string]string{"node1": "--max-pods=50", "node2": "--keep-terminated-pod-volumes"}
	var nodes []*lab.Linux
	for name, argument := range extraArgs {
		g := lab.NewLinux(t, "systemd")
		lab.Run(t, "cp", filepath.Join(lab.Dir, "old_kube/bin/kubelet"), g.Path("/usr/bin/kubelet")).OK(t)
		install(t, g, "--extra-args="+argument)
		nodes = append(nodes, g)

		// The page's inventory must be what turns sudo on, and Ansible's own modules need Python.
		connection := g.AnsibleVars()
		delete(connection, "ansible_become")
		connection["ansible_python_interpreter"] = "/usr/bin/python3"
		encoded, err := json.Marshal(connection)
		require.NoError(t, err)
		lab.Put(t, reader.path("host_vars/"+name+".json"), string(encoded))
	}
	listings := func() []string {
		// Python writes its caches when Ansible copies the new kubelet.
		isCache := func(line string) bool { return strings.Contains(line, "__pycache__") }
		return slices.DeleteFunc(slices.Concat(nodes[0].Listing(t), nodes[1].Listing(t)), isCache)
	}
	before := listings()

	assert.Contains(t, reader.runNext(t).OK(t), "passed: 2 of 2 passed")
	assert.Contains(t, reader.runNext(t).OK(t), "passed: 2 of 2 passed")

	require.NoError(t, os.Symlink(filepath.Join(lab.KubeBin(), "kubelet"), reader.path("kubelet-next")))
	upgrade := reader.runNext(t)
	assert.NotZero(t, upgrade.Status)
	assert.Regexp(t, `kubelet will not start \(1\)\W+node2`, upgrade.Stdout)
	assert.Contains(t, upgrade.Stdout, "/etc/default/kubelet:1: ")
	assert.Contains(t, upgrade.Stdout, "warning kubelet-path-unused (2)")

	reader.runNext(t).OK(t)
	assert.Equal(t, before, listings())
	assert.Empty(t, reader.unread)
}

// The guide's make prints the Packer command for Azure. Its var files and Ansible step then run against a guest.
func TestGuideToImageBuilderOnLinux(t *testing.T) {
	t.Parallel()
	reader, varFile := writeVarFile(t, "linux")
	buildLinuxImage(t, varFile)
	broken := lab.Repo("examples/demo/workers.yaml")
	result := verifyHere(t, "--root", reader.path("node.profile"), "--kubeadm-config", broken)
	assert.Equal(t, lab.KubeVersion, result.KubeletVersion)
	assert.Equal(t, "workers", requireFinding(t, result, finding.FlagRejected.Code).Join)
}

func TestGuideToImageBuilderOnWindows(t *testing.T) {
	t.Parallel()
	builder := newWindowsImageBuilder(t)
	reader, varFile := writeVarFile(t, "windows")
	require.NoError(t, os.MkdirAll(reader.path("../image-builder/images"), 0o755))
	require.NoError(t, os.Symlink(builder.Path(""), reader.path("../image-builder/images/capi")))

	planned := reader.runNext(t).OK(t)
	assert.Empty(t, reader.unread)
	const template = "packer/azure/packer-windows.json"
	require.Contains(t, planned, template)
	var varFiles []string
	for _, match := range regexp.MustCompile(`-var-file="(.*?)"`).FindAllStringSubmatch(planned, -1) {
		varFiles = append(varFiles, match[1])
	}
	require.Contains(t, varFiles, varFile)

	g := lab.NewWindows(t).Serve(t)
	write(t, g, "/k/kubeadm.exe", testkit.WindowsProgram+"v1.34.3\x00")
	build := windowsImageBuild(g, template)
	build.VarFiles = varFiles
	assert.Contains(t, builder.Build(t, build).OK(t), installTask)
	requireWired(t, lab.Result(t, g, "verify"), report.Live)

	// A fault in the template must fail the build, or the template was never read.
	pool := reader.path("examples/image-builder/capz-windows-pool.yaml")
	lab.Put(t, pool, strings.Replace(lab.Get(t, pool), "cloud-provider: external", "network-plugin: cni", 1))
	failed := builder.Build(t, build)
	assert.NotZero(t, failed.Status)
	assert.Contains(t, failed.Stdout, "error flag-rejected in shop-md-win")
	assert.Contains(t, failed.Stdout, "kubelet has no flag --network-plugin")
}
