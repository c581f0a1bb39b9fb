package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// checkpoints finds the state of a resource manager that is corrupt, or was saved under another policy.
func checkpoints(p *pass) {
	const fix = "Delete the file. On a node, drain it first."
	for _, resource := range []string{"cpu", "memory"} {
		name := p.Paths.Path(cmp.Or(p.Command.Value("root-dir"), "/var/lib/kubelet"), resource+"_manager_state")
		content, err := p.files.ReadFile(name)
		field := resource + "ManagerPolicy"
		policy := p.config.Meaning(field)
		var saved savedState
		switch {
		case err != nil:
		case json.Unmarshal(content, &saved) != nil || saved.failsChecksum(p.minor):
			p.stops(finding.CheckpointCorrupt.In(name,
				"This checkpoint is empty or corrupt, and kubelet stops when it cannot restore it.").Fixf(fix))
		case saved.PolicyName != "" && !strings.EqualFold(policy, saved.PolicyName):
			p.stops(finding.CheckpointPolicy.In(name,
				"This checkpoint was saved under the policy %s, but %s is %s, and kubelet stops at the difference.",
				saved.PolicyName, field, policy).About(finding.Field(field)).Fixf(fix))
		}
	}
}

// savedState is the content of a checkpoint.
type savedState struct {
	PolicyName string
	// DefaultCPUSet is nil in the memory manager's file.
	DefaultCPUSet *string
	Entries       any
	Checksum      uint64
}

// failsChecksum judges only a CPU checkpoint without containers. kubelet hashes
// a dump of its own Go types, which is known only for the releases that we have run.
func (s savedState) failsChecksum(minor int) bool {
	const newestRun = 34
	isKnownRelease := minor != 0 && minor <= newestRun
	if !isKnownRelease || s.DefaultCPUSet == nil || s.Entries != nil || s.Checksum == 0 {
		return false
	}
	hash := fnv.New32a()
	_, _ = fmt.Fprintf(hash, "(*state.CPUManagerCheckpoint){PolicyName:(string)%s DefaultCPUSet:(string)%s "+
		"Entries:(map[string]map[string]string)map[] Checksum:(checksum.Checksum)0}", s.PolicyName, *s.DefaultCPUSet)
	return uint64(hash.Sum32()) != s.Checksum
}
