package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// staleState finds a node's files on a machine that is no node.
func staleState(p *pass) {
	if p.IsFinal || p.Process != nil {
		return
	}
	for _, name := range []string{target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate} {
		if p.files.Exists(name) && !p.files.Contains(name, target.ProbeMark) {
			p.add(LeftoverOfJoin(p.files.Path(name)))
		}
	}
	harmless := func(file, message string) {
		p.add(finding.StaleState.In(file, "%s", message).HarmlessIf(true).
			Fixf("Delete it before the image is captured, unless it is there on purpose."))
	}
	for _, name := range []string{"kubelet-client-current.pem", "kubelet-server-current.pem", "kubelet.crt"} {
		if name = p.files.Path(p.certificateFolder(), name); p.files.Exists(name) {
			harmless(name, "An earlier kubelet left this certificate, which all nodes from this image would share.")
		}
	}
	// kubeadm always names the runtime's socket: in the flags file, or from 1.34 in a file beside it.
	// A flags file that somebody wrote to test with is harmless, since kubeadm replaces it.
	hasInstanceConfig := p.files.Exists(p.files.Path(p.files.Dir(p.FlagsFile.File), "instance-config.yaml"))
	namesSocket := slices.ContainsFunc(p.FlagsFile.Meant, func(arg string) bool {
		return strings.HasPrefix(arg, "--container-runtime-endpoint")
	})
	if p.FlagsFile.Content != nil && (namesSocket || hasInstanceConfig) {
		harmless(p.FlagsFile.File, "An earlier kubeadm seems to have left this file, which holds another node's flags.")
	}
}

// LeftoverOfJoin is the finding for a kubeconfig or a CA certificate on a machine that is yet to join.
func LeftoverOfJoin(file string) finding.Finding {
	return finding.StaleState.In(file,
		"This machine is not a node, yet it has this file of one, and kubeadm join refuses to overwrite it.").
		Pending().Fixf("Delete it before the image is captured.")
}
