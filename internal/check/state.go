package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// staleState finds a node's files on a machine that is no node.
func staleState(s *start.Start) []finding.Finding {
	if s.IsFinal || s.Process != nil {
		return nil
	}
	var findings []finding.Finding
	add := func(file, message string) {
		findings = append(findings, finding.StaleState.At(pos.Origin{File: file}, "%s", message).
			Possible().Fixf("Delete it before the image is captured, unless it is there on purpose."))
	}
	for _, file := range s.Machine.State.JoinFiles {
		findings = append(findings, LeftoverOfJoin(file))
	}
	for _, file := range s.Machine.State.Certificates {
		add(file, "An earlier kubelet left this certificate, which all nodes from this image would share.")
	}
	// A flags file that somebody wrote to test with is harmless, since kubeadm replaces it.
	if s.Machine.State.FlagsFromKubeadm {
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

// checkpoints finds the state of a resource manager that is corrupt, or was saved under another policy.
func checkpoints(s *start.Start) []finding.Finding {
	if s.Config.Unreadable != nil {
		return nil
	}
	var findings []finding.Finding
	for _, saved := range s.Machine.State.Checkpoints {
		if saved.Corrupt {
			fault := finding.CheckpointCorrupt.At(pos.Origin{File: saved.File},
				"This checkpoint is empty or corrupt, and kubelet stops when it cannot restore it.").
				Fixf("Delete the file. On a node, drain it first.")
			findings = append(findings, fault.Stopping().Pending())
			continue
		}
		policy := s.Config.Effective.Meaning(saved.Field)
		if strings.EqualFold(policy, saved.Policy) {
			continue
		}
		fault := finding.CheckpointPolicy.At(pos.Origin{File: saved.File},
			"This checkpoint was saved under the policy %s, but %s is %s, and kubelet stops at the difference.",
			saved.Policy, saved.Field, policy).
			Fixf("Delete the file. On a node, drain it first.")
		findings = append(findings, fault.Stopping().Pending())
	}
	return findings
}
