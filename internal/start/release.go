package start

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// chooseRelease applies kubelet_version, and notes the release that the service runs today.
func (s *Start) chooseRelease() {
	s.Kubelet.Installed = s.Kubelet.Version
	if s.Kubelet.Asked != s.Kubelet.Path && s.Kubelet.Version != "" {
		s.Kubelet.Installed = s.VersionOf(s.Kubelet.Path)
	}
	wanted := kubelet.Version(s.Options.KubeletVersion)
	// Our rules know minor releases only, and within one the real kubelet is the better judge.
	if wanted != "" && wanted.Minor() != s.Kubelet.Version.Minor() {
		s.Kubelet.Version = wanted
		s.Kubelet.IsSupposed = true
	}
}

// AsRelease returns the start of the same image as kubelet_version would have it, for joins to be predicted on.
func (s *Start) AsRelease(version kubelet.Version) *Start {
	other := *s
	other.Options.KubeletVersion = string(version)
	other.chooseRelease()
	return &other
}

// PauseFlag was written on every node by kubeadm up to 1.34. Release 1.35 refuses it, so its upgrade removes it.
const (
	PauseFlag          = "pod-infra-container-image"
	PauseFlagRemovedIn = 35
)

// UpgradeRemoves reports whether kubeadm upgrade takes an argument out of a node's flags file on the way from the
// installed release to the one that is judged.
func (s *Start) UpgradeRemoves(arg flags.Word) bool {
	crosses := s.Kubelet.Installed.Minor() < PauseFlagRemovedIn && PauseFlagRemovedIn <= s.Kubelet.Version.Minor()
	return crosses && s.Joined && !s.Predicted && s.FlagsFile.Holds(arg) &&
		strings.HasPrefix(arg.Text, "--"+PauseFlag+"=")
}

// judgedArgs are the arguments that the judged release will get.
func (s *Start) judgedArgs() []flags.Word {
	return slices.DeleteFunc(slices.Clone(s.Command.Args), s.UpgradeRemoves)
}
