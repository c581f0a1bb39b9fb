package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestNamedFiles(t *testing.T) {
	const clientCA = "authentication: {x509: {clientCAFile: " + target.CACertificate + "}}"
	const serving = "--tls-cert-file=/pki/tls.crt --tls-private-key-file=/pki/tls.key"
	const resolved = "--resolv-conf=/run/systemd/resolve/resolv.conf"
	runMachineCases(t, namedFiles, []machineCase{
		{name: "an image awaits kubeadm's files", args: "--client-ca-file=" + target.CACertificate},
		{name: "a healthy node", joined: true, config: clientCA, files: testkit.Tree{target.CACertificate: machinePEM}},
		{name: "a node without its CA", joined: true, config: clientCA, want: failsAt(FileMissing, atConfig)},
		{name: "a CA that is not PEM", joined: true, config: clientCA, files: testkit.Tree{target.CACertificate: ""},
			want: failsAt(CertificateInvalid, atConfig)},
		{name: "a relative CA", joined: true, config: "authentication: {x509: {clientCAFile: ca.pem}}",
			want: failsAt(FileMissing, atConfig), says: "/var/lib/kubelet/ca.pem"},
		{name: "another config in an image", args: "--config /etc/k.yaml", want: warnsAt(FileMissing, atArgs)},
		{name: "another config on a node", args: "--config=/etc/k.yaml", joined: true,
			want: failsAt(FileMissing, atArgs)},
		{name: "a hook may write it", args: "--config=/etc/k.yaml", joined: true, hook: "make /etc/k.yaml",
			want: warnsAt(FileMissing, atArgs)},
		{name: "a file that is made at boot", args: "--config=/run/k.yaml", joined: true},
		{name: "a missing key", args: serving, joined: true, files: testkit.Tree{"/pki/tls.crt": machinePEM},
			want: failsAt(FileMissing, atArgs), says: "tls.key"},
		{name: "a sound pair", args: serving, joined: true,
			files: testkit.Tree{"/pki/tls.crt": machinePEM, "/pki/tls.key": "-----BEGIN EC PRIVATE KEY-----"}},
		{name: "a certificate for the key", args: serving, joined: true,
			files: testkit.Tree{"/pki/tls.crt": machinePEM, "/pki/tls.key": machinePEM},
			want:  failsAt(CertificateInvalid, atArgs), says: "no private key"},
		{name: "a missing key beside rotation", args: serving + " --rotate-server-certificates", joined: true,
			files: testkit.Tree{"/pki/tls.crt": machinePEM}, want: failsAt(FileMissing, atArgs)},
		{name: "no server", args: serving + " --enable-server=false", joined: true},
		{name: "a kubeconfig that bootstrapping makes", args: "--kubeconfig=/k.conf"},
		{name: "a kubeconfig that nothing makes", args: "--kubeconfig=/k.conf", joined: true,
			want: failsAt(FileMissing, atArgs)},
		{name: "another bootstrap file", args: "--bootstrap-kubeconfig=/b.conf", want: warnsAt(FileMissing, atArgs)},
		{name: "a bootstrap file that is no longer needed", args: "--bootstrap-kubeconfig=/b.conf", joined: true},
		{name: "resolved's file in an image", args: resolved},
		{name: "resolved's file without resolved", args: resolved, joined: true, booted: true,
			want: warnsAt(ResolverMissing, atArgs)},
		{name: "no resolver", args: "--resolv-conf=", joined: true},
		{name: "the null device as a resolver", args: "--resolv-conf=/dev/null", joined: true},
	})
}
