// Package target is the thing that a run works on: this machine, an image in a
// folder, or an in-memory overlay of either.
//
// A Target can only be read. The means to change one, to run programs on it and
// to control its services are separate parts of a Writable.
package target

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Service is the name that kubeadm looks for, under every service manager.
const Service = "kubelet"

// Target is something to look at.
type Target struct {
	OS    OS
	Files *tree.Tree
	// Windows reads services and settings. It is nil on Linux.
	Windows winsys.Reader
	// Host is the machine's host name, or the path of the image.
	Host string
	// Root is the image's folder or file on this machine, or "".
	Root string
	// Booted is false in an image, a chroot and an overlay.
	Booted bool
	// FollowsMounts means that Files shows each partition where a boot would mount it.
	FollowsMounts bool
	// SearchPath lists the folders in which to look for programs.
	SearchPath []string
	// StateDir holds the journal and the ledger. Only administrators can write there.
	StateDir string
	// BlindSpots are reasons why a boot may find something else than we read. Any one makes the verdict unknown.
	BlindSpots []BlindSpot
	// Damage is set once a read has found the image damaged. It ends the run, even if a check passed over it.
	Damage error
	// Unchecked lists what only the booted guest could show. Each completes "Not checked:".
	Unchecked []string
	// NotCollected is nil except for a profile.
	NotCollected *NotCollected
}

// BlindSpot is a part of an image that we cannot see as a boot would, such as a journal that has not been replayed.
// Profiles store it.
type BlindSpot struct {
	// File is the image's file or mount point.
	File string `json:"file"`
	// Reason and Fix are whole sentences.
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	// Unreadable marks a part that a check asked for and could not read, and may have taken for missing.
	Unreadable bool `json:"unreadable,omitempty"`
}

// FindProgram looks in the given folders and then on the search path. It
// returns "" if there is no such program.
func (t *Target) FindProgram(program string, first ...string) string {
	for _, dirs := range [][]string{first, t.SearchPath} {
		for _, dir := range dirs {
			name := t.Files.Path(dir, t.Files.Executable(program))
			if t.Files.IsAbs(dir) && t.Files.IsExecutable(name) {
				return name
			}
		}
	}
	return ""
}

// Overlay returns a view of the target whose changes stay in memory.
func (t *Target) Overlay() *Writable {
	view := *t
	view.Booted = false
	overlay := &Writable{Target: &view}
	view.Files, overlay.Write = t.Files.Overlay()
	if t.Windows != nil {
		settings := winsys.NewMemory(t.Windows)
		view.Windows = settings
		overlay.Configure = settings
	}
	return overlay
}

// Supposing returns an overlay in which a file has the given content.
func (t *Target) Supposing(name string, content []byte) (*Target, error) {
	overlay := t.Overlay()
	name, err := overlay.Files.Resolve(name)
	if err != nil {
		return nil, err
	}
	if err := overlay.Write.MkdirAll(overlay.Files.Dir(name)); err != nil {
		return nil, err
	}
	return overlay.Target, overlay.Write.WriteFile(name, content, 0o644)
}
