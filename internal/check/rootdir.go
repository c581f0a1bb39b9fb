package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// rootFolder finds a --root-dir that kubelet cannot create.
func rootFolder(s *start.Start) []finding.Finding {
	t := s.Target
	root := fileOfFlag(s, "--root-dir")
	if !s.Paths.IsAbs(root.path) {
		return nil
	}
	impossible := func(why string) []finding.Finding {
		return one(finding.RootDirImpossible.At(root.at, "kubelet cannot create %s, because %s, and stops.", root.path, why).
			About(root.subject(), finding.File(root.path)).Stopping().Fixf("Name a folder on a disk that can be written."))
	}
	for _, kernels := range []string{"/proc", "/sys"} {
		if s.OS == target.Linux && s.Paths.IsWithin(root.path, kernels) {
			return impossible(kernels + " belongs to the kernel")
		}
	}
	for name := s.Paths.Path(root.path); name != s.Paths.Dir(name); name = s.Paths.Dir(name) {
		if info, err := t.Files.Stat(name); err == nil && !info.Mode.IsDir() {
			return impossible(name + " is a file")
		}
	}
	return nil
}
