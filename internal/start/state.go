package start

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// State is what an earlier kubelet or kubeadm has left on the target.
type State struct {
	// OnlyCredentials means that the target has a node's kubeconfig, and none of the other files that a join writes.
	OnlyCredentials bool
	// FlagsFromKubeadm means that the flags file has the marks of one that kubeadm wrote.
	FlagsFromKubeadm bool
	// JoinFiles lists the kubeconfigs and the CA certificate, at which kubeadm join stops.
	JoinFiles []string
	// Certificates lists kubelet's own certificates.
	Certificates []string
	Checkpoints  []Checkpoint
}

// Checkpoint is the file in which one of kubelet's resource managers keeps its state.
type Checkpoint struct {
	File string
	// Field is the setting that has to agree with Policy.
	Field  string
	Policy string
	// Corrupt means that kubelet cannot restore it under any policy.
	Corrupt bool
}

func (s *Start) readState(t *target.Target) State {
	settings := s.Command.Settings()
	config := cmp.Or(settings.Value("config"), target.ConfigFile)
	certDir := cmp.Or(settings.Value("cert-dir"), "/var/lib/kubelet/pki")
	state := State{
		OnlyCredentials: s.Joined && s.Process == nil && s.FlagsFile.Content == nil && isAbsent(t, config),
		JoinFiles:       genuineFiles(t, target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate),
		Certificates: genuineFiles(t,
			certDir+"/kubelet-client-current.pem", certDir+"/kubelet-server-current.pem", certDir+"/kubelet.crt"),
	}
	// kubeadm always names the runtime's socket: in the flags file, or from 1.34 in a file beside it.
	hasInstanceConfig := t.Files.Exists(t.Files.Path(t.Files.Dir(s.FlagsFile.File), "instance-config.yaml"))
	namesSocket := flags.Meaning(s.FlagsFile.Meant).Has("container-runtime-endpoint")
	state.FlagsFromKubeadm = s.FlagsFile.Content != nil && (namesSocket || hasInstanceConfig)
	rootDir := cmp.Or(settings.Value("root-dir"), "/var/lib/kubelet")
	for _, resource := range []string{"cpu", "memory"} {
		name := t.Files.Path(rootDir, resource+"_manager_state")
		content, err := t.Files.ReadFile(name)
		if err != nil {
			continue
		}
		var saved savedState
		checkpoint := Checkpoint{File: name, Field: resource + "ManagerPolicy"}
		checkpoint.Corrupt = json.Unmarshal(content, &saved) != nil || saved.failsChecksum(s.Kubelet.Version.Minor())
		checkpoint.Policy = saved.PolicyName
		if checkpoint.Corrupt || checkpoint.Policy != "" {
			state.Checkpoints = append(state.Checkpoints, checkpoint)
		}
	}
	return state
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
	isKnownRelease := minor != 0 && minor <= tables.NewestComplete
	if !isKnownRelease || s.DefaultCPUSet == nil || s.Entries != nil || s.Checksum == 0 {
		return false
	}
	hash := fnv.New32a()
	_, _ = fmt.Fprintf(hash, "(*state.CPUManagerCheckpoint){PolicyName:(string)%s DefaultCPUSet:(string)%s "+
		"Entries:(map[string]map[string]string)map[] Checksum:(checksum.Checksum)0}", s.PolicyName, *s.DefaultCPUSet)
	return uint64(hash.Sum32()) != s.Checksum
}

// genuineFiles keeps the files that exist, and are not a probe's substitutes.
func genuineFiles(t *target.Target, names ...string) []string {
	var found []string
	for _, name := range names {
		if t.Files.Exists(name) && !t.Files.Contains(name, target.ProbeMark) {
			found = append(found, t.Files.Path(name))
		}
	}
	return found
}
