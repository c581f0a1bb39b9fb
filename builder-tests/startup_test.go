package buildertests

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestTheRealKubeletJudgesAnInstall(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	before := g.Listing(t)
	for _, c := range []struct {
		name, option string
		code         finding.Code
	}{
		{"a gate that is gone", "--extra-args=--feature-gates=WindowsHostProcessContainers=true", finding.GateRejected.Code},
		{"a field out of range", "--kubelet-config=oomScoreAdj: 5000", finding.ConfigRejected.Code},
		{"a fault that kubelet meets after validating", "--extra-args=--cloud-provider=aws", finding.FlagRejected.Code},
	} {
		refused := lab.Result(t, g, "install", "--verify-method=static", c.option)
		assert.Equal(t, report.Refused, refused.Startup, c.name)
		assert.Equal(t, finding.Error, requireFinding(t, refused, c.code).Severity, c.name)
		assert.True(t, refused.RolledBack, c.name)
		assert.Equal(t, before, g.Listing(t), c.name)
	}

	// These would make a kubelet that went on write to the guest, or never end.
	accepted := install(t, g, "--kubelet-config=maxParallelImagePulls: 5",
		"--extra-args=--root-dir=/etc/made --cert-dir=/etc/made --lock-file=/etc/made.lock --client-ca-file=")
	assert.Equal(t, report.Accepted, accepted.Startup, accepted.Text(false))
	assert.Equal(t, "v1.34.3", accepted.KubeletVersion)
	assert.Empty(t, g.Shell(t, "ls -d /etc/made* /run/kubeletsvc* 2>/dev/null; pgrep -x kubelet || true").Stdout)

	g.Shell(t, "head -c 30000000 /usr/bin/kubelet >/lab/cut; chmod +x /lab/cut").OK(t)
	cutShort := lab.Result(t, g, "verify", "--verify-method=static", "--kubelet-path=/lab/cut")
	assert.Equal(t, "/lab/cut", requireFinding(t, cutShort, finding.KubeletMissing.Code).File)
	assert.Equal(t, report.Refused, cutShort.Startup)
	g.Shell(t, "truncate -s 1000000 /lab/cut").OK(t)
	tooSmall := lab.Result(t, g, "verify", "--verify-method=static", "--kubelet-path=/lab/cut")
	assert.Contains(t, requireFinding(t, tooSmall, finding.KubeletMissing.Code).Message, "cut short")
}

func TestTheHealthOfANode(t *testing.T) {
	forEach(t, sample([]string{"systemd", "openrc"}, "systemd"), func(t *testing.T, init string) {
		g := lab.NewLinux(t, init)
		install(t, g, "--kubelet-config=podsPerCore: 7")
		g.JoinWithPatch(t, "maxPods: 42\nnodeStatusUpdateFrequency: 20s\n")
		configMap := lab.Kubectl(t, "-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml").OK(t)
		write(t, g, "/lab/expected.yaml", configMap)

		// The lab's join passes --eviction-hard, which does shadow the ConfigMap.
		healthy := lab.Result(t, g, "verify", "--strict", "--expected-config=/lab/expected.yaml",
			"--ignore-findings=config-drift:evictionHard")
		requireWired(t, healthy, report.Running)
		assert.Equal(t, report.Accepted, healthy.Startup)
		explanations := map[string]string{}
		for _, row := range healthy.Drift {
			explanations[row.Field] = row.Explanation
		}
		assert.Equal(t, "kubelet_config sets it", explanations["podsPerCore"])
		assert.Contains(t, explanations["maxPods"], "kubeadm's patch")
		assert.Equal(t, "its default follows another field", explanations["nodeStatusReportFrequency"])

		older := lab.Get(t, lab.Dir+"/old_kube/bin/kubelet")
		write(t, g, "/lab/kubelet-1.29", older)
		g.Shell(t, "echo 'featureGates: {KubeletCrashLoopBackOffMax: true}' >> "+configFile).OK(t)
		other := lab.Result(t, g, "verify", "--kubelet-path=/lab/kubelet-1.29")
		assert.Equal(t, "v1.29.4", other.KubeletVersion)
		assert.Equal(t, report.Refused, other.Startup, "1.29 does not know that gate")

		g.Service(t, "restart")
		require.False(t, requireWired(t, lab.Result(t, g, "verify"), report.Running).RestartRequired)
		g.Shell(t, "cp -p /usr/bin/kubelet /lab/new; mv /lab/new /usr/bin/kubelet").OK(t)
		replaced := requireWired(t, lab.Result(t, g, "verify"), report.Running)
		assert.True(t, replaced.RestartRequired)
		assert.Equal(t, "/usr/bin/kubelet", requireFinding(t, replaced, finding.ProcessStale.Code).File)

		g.Shell(t, "echo 'not a kubeconfig' > /etc/kubernetes/kubelet.conf; rm -f /etc/kubernetes/bootstrap*").OK(t)
		g.Service(t, "restart")
		var looping report.Result
		lab.Await(t, time.Minute, "kubelet to fail", func() bool {
			looping = lab.Result(t, g, "verify")
			return looping.Method != report.Running
		})
		down := requireFinding(t, looping, finding.KubeletDown.Code)
		assert.Equal(t, finding.Error, down.Severity)
		assert.Contains(t, down.Message, "Its last complaint: failed to run Kubelet")
		assert.Equal(t, report.Refused, looping.Startup)
	})
}
