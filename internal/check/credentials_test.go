package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestCredentials(t *testing.T) {
	const (
		client     = "/var/lib/kubelet/pki/kubelet-client-current.pem"
		serving    = "/var/lib/kubelet/pki/kubelet.crt"
		key        = "/var/lib/kubelet/pki/kubelet.key"
		keyPEM     = "-----BEGIN EC PRIVATE KEY-----\n"
		kubeconfig = "users: [{user: {client-certificate: " + client + ", client-key: " + client + "}}]"
	)
	runMachineCases(t, credentials, []machineCase{
		{name: "an image"},
		{name: "a healthy node", joined: true,
			files: testkit.Tree{target.Kubeconfig: kubeconfig, client: machinePEM + keyPEM, serving: machinePEM, key: keyPEM}},
		{name: "an empty kubeconfig", joined: true, files: testkit.Tree{target.Kubeconfig: ""},
			want: failsAt(KubeconfigInvalid, target.Kubeconfig)},
		{name: "a zeroed kubeconfig", joined: true, files: testkit.Tree{target.Kubeconfig: "\x00\x00"},
			want: failsAt(KubeconfigInvalid, target.Kubeconfig)},
		{name: "the bootstrap file mends it", joined: true,
			files: testkit.Tree{target.Kubeconfig: "", target.BootstrapKubeconfig: "kind: Config"}},
		{name: "no client certificate", joined: true, files: testkit.Tree{target.Kubeconfig: kubeconfig},
			want: failsAt(FileMissing, client)},
		{name: "no client key", joined: true, files: testkit.Tree{target.Kubeconfig: kubeconfig, client: machinePEM},
			want: failsAt(CertificateInvalid, client), says: "private key"},
		{name: "an empty serving pair", joined: true, files: testkit.Tree{serving: "", key: ""},
			want: failsAt(CertificateInvalid, serving)},
		{name: "half a pair", joined: true, files: testkit.Tree{serving: machinePEM}, want: failsAt(FileMissing, key)},
		{name: "the cluster signs another", joined: true, config: "serverTLSBootstrap: true",
			files: testkit.Tree{serving: "", key: ""}},
	})
}
