package start

import (
	"cmp"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// describeMachine says at what stage of its life the machine is.
func (s *Start) describeMachine() {
	t := s.Target
	config := s.Command.Value("config")
	// An image may have a stale kubeconfig, and none of the other files that a join writes.
	hasOnlyCredentials := s.Process == nil && s.FlagsFile.Content == nil && t.Lacks(cmp.Or(config, target.ConfigFile))
	s.IsFinal = s.Predicted || s.Joined && !hasOnlyCredentials
	// A container that builds an image has the build host's kernel, which says nothing about the node.
	s.HasNodesKernel = t.Booted && (s.IsFinal || !isContainer(t))
	s.AwaitsConfig = t.Files.Same(config, t.Files.Path(target.ConfigFile)) && t.Lacks(config)
	s.HasExtensions = !t.Booted && len(extensions(t, systemExtensions)) > 0
}

func isContainer(t *target.Target) bool {
	if t.OS != target.Linux {
		return false
	}
	environment := "\x00" + t.KernelFile("/proc/1/environ")
	return strings.Contains(environment, "\x00container=") ||
		t.Files.Exists("/.dockerenv") || t.Files.Exists("/run/systemd/container")
}

// Kernel returns a file of /proc or /sys as kubelet will find it, if that is known. It is known on a booted machine,
// and where a template's command sets it.
func (s *Start) Kernel(name string) (content string, isKnown bool) {
	if s.HasNodesKernel {
		content = s.Target.KernelFile(name)
		return content, content != ""
	}
	content, isKnown = s.kernel[name]
	return strings.TrimSpace(content), isKnown
}
