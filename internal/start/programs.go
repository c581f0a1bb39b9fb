package start

import (
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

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
