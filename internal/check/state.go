package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// The codes for what an earlier kubelet or kubeadm has left.
const (
	StaleState        report.Code = "stale-state"
	CheckpointPolicy  report.Code = "checkpoint-policy"
	CheckpointCorrupt report.Code = "checkpoint-corrupt"
)

// staleState finds a node's files on a machine that is no node.
func staleState(s *start.Snapshot) []report.Finding {
	if s.Final || s.Process != nil {
		return nil
	}
	var findings []report.Finding
	add := func(file, message string) {
		findings = append(findings, StaleState.Warnf(pos.Origin{File: file}, "%s", message).
			Fixf("Delete it before the image is captured, unless it is there on purpose."))
	}
	for _, file := range s.Machine.State.JoinFiles {
		add(file, "This machine is not a node, yet it has this file of one, and kubeadm join refuses to overwrite it.")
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

// checkpoints finds the state of a resource manager that is corrupt, or was saved under another policy.
func checkpoints(s *start.Snapshot) []report.Finding {
	if s.Config.Unreadable != nil {
		return nil
	}
	var findings []report.Finding
	for _, saved := range s.Machine.State.Checkpoints {
		if saved.Corrupt {
			finding := CheckpointCorrupt.Warnf(pos.Origin{File: saved.File},
				"This checkpoint is empty or corrupt, and kubelet stops when it cannot restore it.").
				Fixf("Delete the file. On a node, drain it first.")
			findings = append(findings, gap(s, finding.Stopping(), "_manager_state"))
			continue
		}
		policy := s.Config.Effective.Meaning(saved.Field)
		if strings.EqualFold(policy, saved.Policy) {
			continue
		}
		finding := CheckpointPolicy.Warnf(pos.Origin{File: saved.File},
			"This checkpoint was saved under the policy %s, but %s is %s, and kubelet stops at the difference.",
			saved.Policy, saved.Field, policy).
			Fixf("Delete the file. On a node, drain it first.")
		findings = append(findings, gap(s, finding.Stopping(), "_manager_state"))
	}
	return findings
}
