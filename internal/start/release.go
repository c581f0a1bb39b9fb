package start

import (
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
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
	return strings.HasPrefix(arg.Text, "--"+PauseFlag+"=") && s.Joined && !s.Predicted && s.FlagsFile.Holds(arg) &&
		s.Kubelet.Installed.Minor() < PauseFlagRemovedIn && PauseFlagRemovedIn <= s.Kubelet.Version.Minor()
}

// asked is a question about a program. The size and the time tell the image's program from one that a template
// writes in its place.
type asked struct {
	question, path string
	size           int64
	modified       time.Time
}

func (s *Start) identify(program string, question tree.Question) asked {
	info, _ := s.Target.Files.Stat(program)
	return asked{question.Name, program, info.Size, info.ModTime}
}

// Examine answers a question about a program, or returns "". The image and all its joins search a program only once,
// because it may be 100 MB long.
func (s *Start) Examine(program string, question tree.Question) string {
	key := s.identify(program, question)
	if _, isKnown := s.answers[key]; !isKnown && program != "" {
		s.answers[key], _ = s.Target.Files.Examine(program, question)
	}
	return s.answers[key]
}

// VersionOf returns the release of a Kubernetes program, or "".
func (s *Start) VersionOf(program string) kubelet.Version {
	return kubelet.Version(s.Examine(program, kubelet.VersionStamp))
}
