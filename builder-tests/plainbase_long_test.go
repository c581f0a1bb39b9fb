//go:build long

package buildertests

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

// The guest shares this machine's kernel, so the example's kernel settings are only read back from their files.
func TestPlainBaseExampleMakesANodeThatJoins(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	// The lab has no package mirror, so apt gets no sources and finds containerd installed already.
	g.Shell(t, `rm -rf /usr/bin/kubelet /usr/bin/kubeadm /etc/containerd /etc/apt/sources.list /etc/apt/sources.list.d/*
		echo '/swapfile none swap sw 0 0' >/etc/fstab`).OK(t)
	downloads := serveDownloads(t) + "/" + lab.KubeVersion + "/bin/linux/amd64"
	const proxy = "http://node:p%40ss@" + lab.Gateway + ":3128"
	checksum := func(program string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(lab.Get(t, filepath.Join(lab.KubeBin(), program)))))
	}
	build := func(kubeletChecksum string) lab.Output {
		return lab.Installed(t).Run(t, "packer", "build",
			"-var", "host="+g.Address, "-var", "user="+g.User, "-var", "key_file="+lab.Key(),
			"-var", "download_url="+downloads, "-var", "proxy="+proxy,
			"-var", "kubelet_sha256="+kubeletChecksum, "-var", "kubeadm_sha256="+checksum("kubeadm"),
			lab.Repo("examples/plain-base"))
	}

	tampered := build(checksum("kubectl"))
	assert.NotZero(t, tampered.Status)
	assert.Contains(t, tampered.Stdout, "kubelet: FAILED")
	require.NoFileExists(t, g.Path("/usr/local/bin/kubelet"))

	assert.Contains(t, build(checksum("kubelet")).OK(t), "(systemd, live check)")
	assert.Contains(t, lab.Get(t, g.Path("/etc/sysctl.d/90-kubernetes.conf")), "net.ipv4.ip_forward = 1\n")
	assert.Contains(t, lab.Get(t, g.Path("/etc/modules-load.d/kubernetes.conf")), "br_netfilter\n")
	assert.Equal(t, "#/swapfile none swap sw 0 0\n", lab.Get(t, g.Path("/etc/fstab")))

	assert.Subset(t, g.Join(t).Taints, []string{uninitialized, "lab"})
	environment := g.Shell(t, "cat /proc/$(systemctl show -P MainPID containerd)/environ").OK(t)
	assert.Contains(t, environment, "HTTPS_PROXY="+proxy+"\x00")
}
