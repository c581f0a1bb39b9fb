package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// staleState finds a node's files on a machine that is no node.
func staleState(s *start.Start) []finding.Finding {
	t := s.Target
	if s.IsFinal || s.Process != nil {
		return nil
	}
	var findings []finding.Finding
	for _, name := range []string{target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate} {
		if t.Files.Exists(name) && !t.Files.Contains(name, target.ProbeMark) {
			findings = append(findings, LeftoverOfJoin(t.Files.Path(name)))
		}
	}
	add := func(file, message string) {
		findings = append(findings, finding.StaleState.At(pos.Origin{File: file}, "%s", message).HarmlessIf(true).
			Fixf("Delete it before the image is captured, unless it is there on purpose."))
	}
	for _, name := range []string{"kubelet-client-current.pem", "kubelet-server-current.pem", "kubelet.crt"} {
		if name = t.Files.Path(certificateFolder(s), name); t.Files.Exists(name) {
			add(name, "An earlier kubelet left this certificate, which all nodes from this image would share.")
		}
	}
	// kubeadm always names the runtime's socket: in the flags file, or from 1.34 in a file beside it.
	// A flags file that somebody wrote to test with is harmless, since kubeadm replaces it.
	hasInstanceConfig := t.Files.Exists(t.Files.Path(t.Files.Dir(s.FlagsFile.File), "instance-config.yaml"))
	namesSocket := flags.Meaning(s.FlagsFile.Meant).Has("container-runtime-endpoint")
	if s.FlagsFile.Content != nil && (namesSocket || hasInstanceConfig) {
		add(s.FlagsFile.File, "An earlier kubeadm seems to have left this file, which holds another node's flags.")
	}
	return findings
}

// LeftoverOfJoin is the finding for a kubeconfig or a CA certificate on a machine that is yet to join.
func LeftoverOfJoin(file string) finding.Finding {
	return finding.StaleState.At(pos.Origin{File: file},
		"This machine is not a node, yet it has this file of one, and kubeadm join refuses to overwrite it.").
		Pending().Fixf("Delete it before the image is captured.")
}
