//go:build bench

package buildertests

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func measureReport(t *testing.T) []row {
	const (
		hosts  = 5000
		target = 2 * time.Second
	)
	folder := t.TempDir()
	for i := range hosts {
		lab.Put(t, filepath.Join(folder, fmt.Sprint(i, ".json")), string(resultOfNode(i).Render("json", false)))
	}
	took := medians(5, func() time.Duration {
		return timed(func() {
			out := lab.Run(t, lab.Repo("bin/kubeletsvc"), "report", folder)
			require.Contains(t, out.Stdout, "failed: 4500 of 5000 passed, 500 failed\n")
		})
	})[0]
	return []row{{work: "Report on 5,000 results", ours: milliseconds(took), target: "under 2 s", met: took < target}}
}

// resultOfNode is as large as a joined node's result. Every node has values of its own, and every tenth is unwired.
func resultOfNode(i int) report.Result {
	result := report.Result{
		SchemaVersion: report.SchemaVersion, Host: fmt.Sprint("worker-", i), OS: "linux", ServiceManager: "systemd",
		KubeletVersion: fmt.Sprint("v1.34.", i%3), Verdict: report.Wired, Startup: report.Accepted, Method: report.Running,
		Config: map[string]string{
			"authentication.x509.clientCAFile": "/etc/kubernetes/pki/ca.crt", "cgroupDriver": "systemd",
			"clusterDNS": "10.96.0.10", "clusterDomain": "cluster.local", "rotateCertificates": "true",
			"staticPodPath": "/etc/kubernetes/manifests", "resolvConf": "/run/systemd/resolve/resolv.conf",
			"maxPods": fmt.Sprint(50 + i%4),
		},
	}
	origin := pos.Origin{File: flagsFile, Line: 1}
	result.SetCommandLine("/usr/bin/kubelet", flags.Words(origin,
		"--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf", "--kubeconfig=/etc/kubernetes/kubelet.conf",
		"--config="+configFile, "--cloud-provider=external", "--v=2", "--feature-gates=KubeletTracing=true",
		"--container-runtime-endpoint=unix:///run/containerd/containerd.sock", "--eviction-hard=memory.available<5%",
		"--hostname-override="+result.Host, "--provider-id=cloud:///"+result.Host,
		fmt.Sprintf("--node-ip=10.0.%d.%d", i/250, i%250), fmt.Sprintf("--node-labels=zone=z%d,serial=s%d", i%3, i)))
	result.Findings = append(result.Findings, worded(finding.ProcessStale.
		At(origin, "kubelet (PID %d) is older than what it starts from.", i).
		Fixf("Restart kubelet.")))
	if i%10 == 0 {
		result.Verdict = report.NotWired
		result.Findings = append(result.Findings, worded(finding.FlagsLost.
			At(origin, "%s loses its flags.", result.Host).Fixf("Run kubeletsvc install.")))
	}
	return result
}

func worded(f finding.Finding) report.Finding { return report.Describe(judge.Weigh(f)[0]) }
