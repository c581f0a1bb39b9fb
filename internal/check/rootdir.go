package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// rootFolder finds a --root-dir that kubelet cannot create.
func rootFolder(p *pass) {
	root := p.fileOfFlag("root-dir")
	if !p.Paths.IsAbs(root.path) {
		return
	}
	why := ""
	for name := p.Paths.Path(root.path); name != p.Paths.Dir(name); name = p.Paths.Dir(name) {
		if p.OS == target.Linux && (name == "/proc" || name == "/sys") {
			why = name + " belongs to the kernel"
		} else if info, err := p.files.Stat(name); err == nil && !info.Mode.IsDir() {
			why = name + " is a file"
		}
	}
	if why != "" {
		p.add(finding.RootDirImpossible.At(root.at, "kubelet cannot create %s, because %s, and stops.", root.path, why).
			About(root.subject, finding.File(root.path)).Stopping().Fixf("Name a folder on a disk that can be written."))
	}
}
