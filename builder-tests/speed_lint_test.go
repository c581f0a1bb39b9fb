//go:build bench

package buildertests

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// measureLint takes the template in KUBELETSVC_TEMPLATE, which may be a provider's, or else one of our own.
func measureLint(t *testing.T) []row {
	const (
		// firstWithTemplates is the release that the speed on many pools is held against. It has no lint.
		firstWithTemplates = "969f52c"
		released           = "/lab/released"
	)
	g := lab.NewLinux(t, "systemd")
	putProgram(t, g, released, lab.BuildCommit(t, firstWithTemplates, "linux"))
	requireWired(t, lab.Result(t, g, "install", "--verify-method=static"), report.Static)
	template := cmp.Or(os.Getenv("KUBELETSVC_TEMPLATE"), lab.Repo("builder-tests/testdata/cluster-template.yaml"))
	write(t, g, "/lab/template.yaml", lab.Get(t, template))
	write(t, g, "/lab/kubeadm.yaml",
		"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\n")
	write(t, g, "/lab/pools.yaml", manyPools(1000))
	running := func(command ...string) contender {
		entered := g.Enter(command...)
		return func() time.Duration { return timed(func() { lab.Run(t, entered...).OK(t) }) }
	}
	verifyWith := func(program string) contender {
		return running(program, "verify", "--verify-method=static", "--kubeadm-config", "/lab/pools.yaml")
	}
	one := medians(21,
		running("kubeadm", "config", "validate", "--config", "/lab/kubeadm.yaml"),
		running(lab.Program, "lint", "--kubelet-version=1.34", "/lab/template.yaml"))
	many := medians(3,
		verifyWith(released), running(lab.Program, "lint", "--kubelet-version=1.34", "/lab/pools.yaml"),
		verifyWith(lab.Program))
	return []row{
		fasterRow("Lint of a cluster's template, against kubeadm config validate", one[0], one[1], 1),
		fasterRow("Lint of 1,000 pools, against the first release's verify", many[0], many[1], 3),
		fasterRow("Verify of 1,000 pools, against the same", many[0], many[2], 3),
	}
}

func manyPools(count int) string {
	const template = `---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: pool-%d}
spec:
  files: [{path: /etc/kubernetes/patches/kubeletconfiguration.yaml, content: "maxPods: 50"}]
  preKubeadmCommands: [hostnamectl set-hostname x]
  joinConfiguration:
    patches: {directory: /etc/kubernetes/patches}
    nodeRegistration: {name: "{{ local_hostname }}", kubeletExtraArgs: {node-labels: pool=%[1]d}}
`
	var pools strings.Builder
	for i := range count {
		fmt.Fprintf(&pools, template, i)
	}
	return pools.String()
}
