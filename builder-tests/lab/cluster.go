package lab

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// KubeVersion is the release of the lab's Kubernetes programs.
const KubeVersion = "v1.34.3"

const token = "abcdef.0123456789abcdef"

const clusterConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: ` + Gateway + `, bindPort: 6443}
nodeRegistration: {name: control-plane, criSocket: "unix:///run/containerd/containerd.sock"}
bootstrapTokens: [{token: ` + token + `}]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: ` + KubeVersion + `
certificatesDir: %s
encryptionAlgorithm: ECDSA-P256
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# The guests have no cpu or memory controllers, and cannot lower their OOM score.
cgroupsPerQOS: false
enforceNodeAllocatable: [none]
oomScoreAdj: 0
authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
`

const joinConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: "` + Gateway + `:6443"
    token: ` + token + `
    unsafeSkipCAVerification: true
timeouts: {kubeletHealthCheck: 90s, tlsBootstrap: 90s, discovery: 90s, kubernetesAPICall: 60s}
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
  ignorePreflightErrors: [SystemVerification, FileContent--proc-sys-net-ipv4-ip_forward]
  kubeletExtraArgs:
  - {name: cloud-provider, value: external}
  - {name: eviction-hard, value: "memory.available<5%"}
  - {name: node-labels, value: "lab=yes,tier=test"}
  - {name: register-with-taints, value: "lab=yes:NoSchedule"}
`

var controlPlane sync.Once

func clusterPath(name string) string { return filepath.Join(Scratch, "cluster", name) }

// Kubectl talks to the control plane, which it starts on first use.
func Kubectl(t testing.TB, args ...string) Output {
	t.Helper()
	controlPlane.Do(func() { startControlPlane(t) })
	return kubectl(t, args...)
}

func kubectl(t testing.TB, args ...string) Output {
	t.Helper()
	command := []string{
		KubeBin() + "/kubectl", "--kubeconfig", clusterPath("super-admin.conf"), "--cache-dir", clusterPath("cache"),
	}
	return Run(t, append(command, args...)...)
}

// startControlPlane runs etcd, the API server and the signing controllers as plain processes.
func startControlPlane(t testing.TB) {
	t.Helper()
	admin := clusterPath("super-admin.conf")
	pki := clusterPath("pki") + "/"
	Put(t, clusterPath("init.yaml"), fmt.Sprintf(clusterConfig, pki))
	phase := func(args ...string) {
		command := append([]string{KubeBin() + "/kubeadm", "init", "phase"}, args...)
		Run(t, append(command, "--config", clusterPath("init.yaml"))...).OK(t)
	}
	start := func(program string, args ...string) {
		Background(t, clusterPath(program+".log"), append([]string{KubeBin() + "/" + program}, args...)...)
	}
	phase("certs", "all")
	phase("kubeconfig", "super-admin", "--kubeconfig-dir", clusterPath(""))
	start("etcd",
		"--data-dir", clusterPath("etcd"),
		"--unsafe-no-fsync",
		"--listen-peer-urls", "http://127.0.0.1:2380",
		"--listen-client-urls", "http://127.0.0.1:2379",
		"--advertise-client-urls", "http://127.0.0.1:2379")
	start("kube-apiserver",
		"--etcd-servers", "http://127.0.0.1:2379",
		"--advertise-address", Gateway,
		"--bind-address", Gateway,
		"--tls-cert-file", pki+"apiserver.crt",
		"--tls-private-key-file", pki+"apiserver.key",
		"--client-ca-file", pki+"ca.crt",
		"--kubelet-client-certificate", pki+"apiserver-kubelet-client.crt",
		"--kubelet-client-key", pki+"apiserver-kubelet-client.key",
		"--service-account-key-file", pki+"sa.pub",
		"--service-account-signing-key-file", pki+"sa.key",
		"--service-account-issuer", "https://"+Gateway+":6443",
		"--service-cluster-ip-range", "10.96.0.0/12",
		"--authorization-mode", "Node,RBAC",
		"--enable-admission-plugins", "NodeRestriction",
		"--enable-bootstrap-token-auth")
	Await(t, 2*time.Minute, "the API server", func() bool {
		time.Sleep(500 * time.Millisecond)
		return kubectl(t, "get", "--raw", "/readyz").Status == 0
	})
	start("kube-controller-manager",
		"--kubeconfig", admin,
		"--leader-elect=false",
		"--secure-port", "0",
		"--controllers", "bootstrapsigner,csrapproving,csrsigning",
		"--cluster-signing-cert-file", pki+"ca.crt",
		"--cluster-signing-key-file", pki+"ca.key")
	phase("upload-config", "all", "--kubeconfig", admin)
	phase("bootstrap-token", "--kubeconfig", admin)
}

// Node is what a guest registered as.
type Node struct {
	Labels map[string]string
	// Taints holds the key of each taint.
	Taints []string
}

// Join runs the real kubeadm join, with a cloud provider, a taint, labels and an eviction threshold.
func (g *Linux) Join(t testing.TB) Node {
	t.Helper()
	return g.join(t, joinConfig)
}

// JoinWithPatch is Join with a kubeadm patch, written in YAML, for the node's KubeletConfiguration.
func (g *Linux) JoinWithPatch(t testing.TB, patch string) Node {
	t.Helper()
	Put(t, g.Path("/root/patches/kubeletconfiguration.yaml"), patch)
	return g.join(t, joinConfig+"patches: {directory: /root/patches}\n")
}

func (g *Linux) join(t testing.TB, config string) Node {
	t.Helper()
	Kubectl(t, "version").OK(t)
	Put(t, g.Path("/root/join.yaml"), config)
	g.Shell(t, `if [ -d /run/systemd/system ]; then systemctl start containerd; else rc-service containerd start; fi
		timeout 30 sh -c 'until ctr version >/dev/null 2>&1; do sleep 0.2; done'
		kubeadm join --config /root/join.yaml`).OK(t)
	Kubectl(t, "wait", "--for=create", "node/"+g.Name, "--timeout=60s").OK(t)
	var object struct {
		Metadata struct{ Labels map[string]string }
		Spec     struct{ Taints []struct{ Key string } }
	}
	require.NoError(t, json.Unmarshal([]byte(Kubectl(t, "get", "node", g.Name, "-o", "json").OK(t)), &object))
	node := Node{Labels: object.Metadata.Labels}
	for _, taint := range object.Spec.Taints {
		node.Taints = append(node.Taints, taint.Key)
	}
	return node
}

// Configz returns the configuration that the guest's kubelet says it has.
func (g *Linux) Configz(t testing.TB) map[string]any {
	t.Helper()
	server := "https://" + g.Address + ":10250"
	var answer struct{ Kubeletconfig map[string]any }
	Await(t, time.Minute, "kubelet's /configz", func() bool {
		out := kubectl(t, "--server", server, "--insecure-skip-tls-verify", "get", "--raw", "/configz")
		return json.Unmarshal([]byte(out.Stdout), &answer) == nil
	})
	return answer.Kubeletconfig
}
