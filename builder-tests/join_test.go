package buildertests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const (
	uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	unwiredUnit   = `[Service]
ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf ` +
		`--kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml
Restart=always
[Install]
WantedBy=multi-user.target
`
	shortestWiredUnit = `[Service]
EnvironmentFile=` + flagsFile + `
ExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS
`
)

func TestNodeJoinsWithItsFlags(t *testing.T) {
	pairs := []string{"systemd+packer", "systemd+ansible", "openrc+packer"}
	forEach(t, sample(pairs, "systemd+ansible", "openrc+packer"), func(t *testing.T, pair string) {
		init, front, _ := strings.Cut(pair, "+")
		g := lab.NewLinux(t, init)
		const config = `{podsPerCore: "7", logging: {vmodule: [{filePattern: none, verbosity: "3"}]}}`
		result, _ := fronts[front](t, g, true, lab.Options{"kubelet_config": config})
		requireWired(t, result, report.Live)

		node := g.Join(t)
		assert.Subset(t, node.Taints, []string{uninitialized, "lab"})
		assert.Subset(t, node.Labels, map[string]string{"lab": "yes", "tier": "test"})
		effective := g.Configz(t)
		assert.Subset(t, effective, map[string]any{
			"podsPerCore":  7.0,
			"evictionHard": map[string]any{"memory.available": "5%"},
		})
		typed, err := kubeletconfig.ParseDropIn(report.ASCIIJSON(effective))
		require.NoError(t, err, "our types are the real kubelet's")
		assert.Empty(t, typed.Unknown)

		running := lab.Result(t, g, "verify", "--require-flags=--cloud-provider=external")
		requireWired(t, running, report.Running)
		assert.Contains(t, running.Argv, "--eviction-hard=memory.available<5%")
		assert.Empty(t, running.Findings)
	})
}

func TestUnwiredNodeLosesItsFlagsAndIsRepaired(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, unitFile, unwiredUnit)
	result, _ := lab.Packer(t, g, false, nil)
	require.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, report.Live, result.Method)

	node := g.Join(t)
	assert.NotContains(t, node.Taints, uninitialized)
	assert.NotContains(t, node.Taints, "lab")
	assert.NotContains(t, node.Labels, "lab")
	assert.Equal(t, report.NotWired, lab.Result(t, g, "verify").Verdict)

	pid := g.Shell(t, "pgrep -x kubelet").OK(t)
	repaired := requireWired(t, lab.Result(t, g, "install"), report.Running)
	assert.True(t, repaired.RestartRequired)
	requireFinding(t, repaired, finding.NeedsReregistration.Code)
	assert.Equal(t, pid, g.Shell(t, "pgrep -x kubelet").OK(t))
	assert.Equal(t, unwiredUnit, lab.Get(t, g.Path(unitFile)), "others' unit is never edited")

	g.Service(t, "restart")
	assert.False(t, requireWired(t, lab.Result(t, g, "verify"), report.Running).RestartRequired)
}

func TestVerifyOnAJoinedNode(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	install(t, g)
	g.Join(t)
	configMap := lab.Kubectl(t, "-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml").OK(t)
	write(t, g, "/lab/expected.yaml", configMap)
	const expected = "--expected-config=/lab/expected.yaml"
	state := func() string {
		return g.Shell(t, `pgrep -x kubelet
			find /etc /usr/bin/kubelet /var/lib/kubelet/*.{env,yaml} -printf '%p %i %T@\n'
			ls /var/lib /run`).OK(t)
	}

	before := state()
	shadowed := lab.Result(t, g, "verify", expected)
	assert.Equal(t, report.Running, shadowed.Method)
	require.Len(t, shadowed.With(finding.Error), 1, shadowed.Text(false))
	each := requireFinding(t, shadowed, finding.ConfigShadowed.Code)
	assert.Contains(t, each.Message, "--eviction-hard=memory.available<5%")
	assert.Contains(t, lab.Result(t, g, "verify", "--verify-method=live").Error, "has joined")
	assert.Equal(t, before, state())

	g.Shell(t, `sed -i 's/tier=test/tier=edited/' `+flagsFile).OK(t)
	edited := requireWired(t, lab.Result(t, g, "verify"), report.Running)
	assert.True(t, edited.RestartRequired)
	assert.Contains(t, requireFinding(t, edited, finding.ProcessStale.Code).Message, "tier=edited")

	g.Shell(t, "echo 'maxPods: 42' >> "+configFile).OK(t)
	drift := requireFinding(t, lab.Result(t, g, "verify", expected), finding.ConfigDrift.Code)
	assert.Equal(t, "maxPods is 42, not the expected unset (110).", drift.Message)
	assert.Equal(t, configFile, drift.File)
	assert.Equal(t, strings.Fields(before)[0], g.Shell(t, "pgrep -x kubelet").OK(t))
}

// The unit on disk is wired, but systemd started kubelet from the one that it had loaded.
func TestProcessLacksFlagsThatTheUnitWouldGive(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/usr/bin/kubelet", "#!/bin/sh\n[ \"$1\" = --version ] || sleep 600\n")
	write(t, g, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
	write(t, g, unitFile, "[Service]\nExecStart=/usr/bin/kubelet\n")
	g.Service(t, "start")
	write(t, g, unitFile, shortestWiredUnit)
	g.Shell(t, "sleep 0.1; systemctl restart kubelet").OK(t)

	result := lab.Result(t, g, "verify")
	assert.Equal(t, report.NotWired, result.Verdict)
	requireFinding(t, result, finding.ProcessLacksFlags.Code)
}
