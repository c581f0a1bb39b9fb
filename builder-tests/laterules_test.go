package buildertests

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
)

// TestLateRulesAgreeWithARunningKubelet starts kubelet in a guest, for the faults that come after its validation.
func TestLateRulesAgreeWithARunningKubelet(t *testing.T) {
	t.Parallel()
	const starts = "Started kubelet"
	cases := []struct{ args, want string }{
		{"--cloud-provider=aws", "cloud provider"},
		{"--authorization-mode=RBAC", "unknown authorization mode"},
		{"--cgroup-driver=bogus", starts},
		{"--node-ip=10.0.0.1,10.0.0.2", "--node-ip"},
		{"--eviction-hard=memory<1Gi", "unsupported eviction signal"},
		{"--eviction-hard=memory.available<0", "must be positive"},
		{"--eviction-soft=memory.available<1Gi", "grace period must be specified"},
		{"--eviction-minimum-reclaim=memory.available=0%", "must be positive"},
		{"--kube-reserved=memory=1GB", "--kube-reserved value failed to parse"},
		{"--system-reserved=gpu=1", "cannot reserve"},
		{"--qos-reserved=memory=5", "--qos-reserved value failed to parse"},
		{"--container-log-max-size=10MB", "container log"},
		{"--cpu-manager-policy=Static", "unknown policy"},
		{"--cpu-manager-policy=static", "reserved CPU resources"},
		{"--cpu-manager-policy-options=full-pcpus-only=true", "unsupported options"},
		{"--memory-manager-policy=static", "unknown policy"},
		{"--memory-manager-policy=Static", "reserved memory"},
		{"--memory-manager-policy=Static --reserved-memory=0:memory=1Gi", "is not equal to the value"},
		{"--memory-manager-policy=Static --reserved-memory=0:memory=300Mi --kube-reserved=memory=200Mi " +
			"--eviction-hard=memory.available<100Mi", starts},
		{"--cpu-manager-policy=static --reserved-cpus=0 --cpu-manager-policy-options=align-by-socket=true", "Alpha-level"},
		{"--cpu-manager-policy=static --reserved-cpus=0 --cpu-manager-policy-options=distribute-cpus-across-numa=true " +
			"--cpu-manager-policy-options=prefer-align-cpus-by-uncorecache=true", "can not be used at the same time"},
		{"--allowed-unsafe-sysctls=user.*", "not known to be namespaced"},
		{"--topology-manager-policy=best-effort --topology-manager-policy-options=nope=true", "Policy option"},
		{"--allowed-unsafe-sysctls=vm.max_map_count", "not known to be namespaced"},
		{"--allowed-unsafe-sysctls=net.*,kernel.msg*,kernel.sem,fs.mqueue.*,net/core/somaxconn", starts},
		{"--container-runtime-endpoint=npipe:////./pipe/containerd-containerd", "not supported"},
		{"--sync-frequency=0s", "invalid sync frequency"},
		{"--root-dir=", "no such file or directory"},
		{"--cloud-provider=external --eviction-soft=memory.available<0% --kube-reserved=cpu=.1,pid=10", starts},
	}
	g := lab.NewLinux(t, "systemd")
	g.Shell(t, "systemctl start containerd").OK(t)
	for _, c := range cases[:size(1, len(cases))] {
		args := strings.Fields("--fail-swap-on=false " + c.args)
		faults := rules.Check(kubeletconfig.Sources{Minor: 34, Args: flags.Words(pos.Origin{}, args...)}).All()
		isRefused := slices.ContainsFunc(faults, isCertain)
		assert.Equal(t, c.want != starts, isRefused, "%s: %v", c.args, faults)

		// The last line is kubelet's complaint, or the one that says that it has started.
		output := g.Shell(t, `rm -rf /var/lib/kubelet/*_state
			: >/tmp/log
			timeout -s KILL 60 kubelet '`+strings.Join(args, "' '")+`' >/tmp/log 2>&1 &
			until grep -E -m1 'command failed|`+starts+`' /tmp/log || ! kill -0 $!; do sleep 0.1; done
			kill $! 2>/dev/null; wait`)
		assert.Contains(t, output.Stdout, c.want, c.args)
	}
}
