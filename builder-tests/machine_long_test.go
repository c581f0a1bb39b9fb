//go:build long

package buildertests

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// machineFault is a fault that the lab can stage without touching the kernel that it shares.
type machineFault struct {
	code finding.Code
	// flags are added to kubelet's command line. stage makes the fault, and advice does what the finding says.
	flags, stage, advice string
	// complaint is what the real kubelet or kubeadm says.
	complaint string
	// stopsKubeadm means that kubeadm stops before it starts kubelet.
	stopsKubeadm bool
	// onlyOnNode means that the fault is in the running kernel, which a container is not judged by before a join.
	onlyOnNode bool
}

const (
	providerFlags  = "--image-credential-provider-config=/etc/providers.yaml --image-credential-provider-bin-dir=/opt"
	writeProviders = `cat >/etc/providers.yaml <<END
apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
- name: helper
  apiVersion: credentialprovider.kubelet.k8s.io/v1
  matchImages: [registry.example]
END
`
	addCacheDuration = "echo '  defaultCacheDuration: 10m' >>/etc/providers.yaml\n"
	addProvider      = "cp /bin/true /opt/helper\n"
)

var machineFaults = map[string]machineFault{
	"provider program": {
		code: finding.ProviderMissing.Code, flags: providerFlags, complaint: "plugin binary executable",
		stage:  writeProviders + addCacheDuration,
		advice: addProvider,
	},
	"provider content": {
		code: finding.ProviderInvalid.Code, flags: providerFlags, complaint: "defaultCacheDuration",
		stage:  writeProviders + addProvider,
		advice: addCacheDuration,
	},
	"config": {
		code: finding.FileMissing.Code, flags: "--config=/etc/own.yaml", complaint: "failed to load kubelet config file",
		advice: "cp " + configFile + " /etc/own.yaml",
	},
	"bootstrap kubeconfig": {
		code: finding.FileMissing.Code, flags: "--bootstrap-kubeconfig=/etc/own.conf",
		complaint: "unable to load bootstrap kubeconfig",
		advice:    "cp /etc/kubernetes/bootstrap-kubelet.conf /etc/own.conf",
	},
	"client CA": {
		code: finding.CertificateInvalid.Code, flags: "--client-ca-file=/etc/own.crt", complaint: "unable to load client CA",
		stage:  "echo text >/etc/own.crt",
		advice: "cp /etc/kubernetes/pki/ca.crt /etc/own.crt",
	},
	"serving certificate": {
		code: finding.FileMissing.Code, flags: "--tls-cert-file=/etc/tls.crt --tls-private-key-file=/etc/tls.key",
		complaint: "/etc/tls.crt: no such file",
		advice: `cat >/root/init.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: ` + lab.Gateway + `}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: ` + lab.KubeVersion + `
certificatesDir: /root/pki
END
			kubeadm init phase certs ca --config /root/init.yaml
			cp /root/pki/ca.crt /etc/tls.crt
			cp /root/pki/ca.key /etc/tls.key`,
	},
	"swap": {
		code: finding.SwapOn.Code, flags: "--fail-swap-on=true", complaint: "running with swap on", onlyOnNode: true,
		stage: `printf 'Filename Type Size Used Priority\n/swap.img file 1024 0 -2\n' >/run/swaps
			mount --bind /run/swaps /proc/swaps`,
		advice: "sed -i s/swap-on=true/swap-on=false/ /etc/default/kubelet",
	},
	"kernel setting": {
		code: finding.KernelSetting.Code, flags: "--protect-kernel-defaults", complaint: "invalid kernel flag: kernel/panic",
		// The guest sees this copy in the place of the real setting.
		stage: "echo 0 >/run/sysctl/panic",
		advice: `printf 'kernel.panic = 10\nvm.overcommit_memory = 1\n' >/etc/sysctl.d/kubelet.conf
			echo 10 >/run/sysctl/panic`,
	},
	"socket": {
		code: finding.RuntimeAbsent.Code, flags: "--container-runtime-endpoint=unix:///run/cri-dockerd.sock",
		complaint: "cri-dockerd.sock: connect: no such file",
		advice:    "sed -i s,cri-dockerd,containerd/containerd, /etc/default/kubelet",
	},
	"checkpoint": {
		code: finding.CheckpointPolicy.Code, complaint: "could not restore state from checkpoint",
		stage: `mkdir -p /var/lib/kubelet
			echo '{"policyName":"static","defaultCpuSet":"0","checksum":0}' >/var/lib/kubelet/cpu_manager_state`,
		advice: "rm /var/lib/kubelet/cpu_manager_state",
	},
	"CRI plugin": {
		code: finding.CRIDisabled.Code, complaint: "unknown service runtime.v1.RuntimeService", stopsKubeadm: true,
		stage:  `mv /etc/containerd/config.toml /root; echo 'disabled_plugins = ["cri"]' >/etc/containerd/config.toml`,
		advice: "mv /root/config.toml /etc/containerd; systemctl restart containerd",
	},
	"old kubeconfig": {
		code: finding.StaleState.Code, complaint: "kubelet.conf already exists", stopsKubeadm: true,
		stage:  "mkdir -p /etc/kubernetes; touch /etc/kubernetes/kubelet.conf",
		advice: "rm /etc/kubernetes/kubelet.conf",
	},
	"no kubeadm": {
		code: finding.KubeadmMissing.Code, complaint: "kubeadm: not found", stopsKubeadm: true,
		stage:  "rm /usr/bin/kubeadm",
		advice: "cp /tools/kubeadm /usr/bin",
	},
	"old kubelet": {
		code: finding.VersionSkew.Code, complaint: "is lower than kubeadm can support", stopsKubeadm: true,
		stage:  `LC_ALL=C sed 's/v1\.34\.3/v1.30.3/g' /tools/kubelet >/usr/bin/kubelet`,
		advice: "cp /tools/kubelet /usr/bin",
	},
}

func TestAJoinFailsAsPredictedAndWorksAfterOurAdvice(t *testing.T) {
	forEach(t, slices.Sorted(maps.Keys(machineFaults)), func(t *testing.T, name string) {
		fault := machineFaults[name]
		g := lab.NewLinux(t, "systemd")
		verify := func() report.Result { return lab.Result(t, g, "verify", "--verify-method=static") }
		require.Empty(t, lab.Result(t, g, "install", "--verify-method=static").Findings)
		write(t, g, "/etc/default/kubelet", "KUBELET_EXTRA_ARGS="+fault.flags+"\n")
		g.Shell(t, fault.stage).OK(t)
		if !fault.onlyOnNode {
			assert.Equal(t, finding.Warning, requireFinding(t, verify(), fault.code).Severity)
		}

		g.JoinUntil(t, fault.complaint)
		if fault.stopsKubeadm {
			g.Shell(t, fault.advice).OK(t)
			require.Empty(t, verify().Findings)
			g.Join(t)
		} else {
			failed := verify()
			assert.Equal(t, finding.Error, requireFinding(t, failed, fault.code).Severity)
			assert.Equal(t, report.Refused, failed.Startup)
			g.Shell(t, fault.advice).OK(t)
			g.Service(t, "restart")
			lab.Kubectl(t, "wait", "--for=create", "node/"+g.Name, "--timeout=60s").OK(t)
		}

		healthy := requireWired(t, lab.Result(t, g, "verify"), report.Running)
		assert.Empty(t, healthy.Findings)
	})
}
