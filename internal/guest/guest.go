// Package guest is the machine or image tree that a run works on.
package guest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

// Service is the name that kubeadm looks for, under every service manager.
const Service = "kubelet"

// lockTimeout outlasts another run's slowest live probe.
const lockTimeout = 5 * time.Minute

// Guest is everything that the rest of the program may touch.
type Guest struct {
	Files *tree.Tree
	// Windows is nil on Linux.
	Windows winsys.System
	// Run is nil for an image tree, whose programs are not ours to run.
	Run process.Runner
	// Root is the image tree's folder on this machine, or "".
	Root string
	// Booted is false in an image tree, a chroot and a rehearsal.
	Booted bool
	// SearchPath lists the folders in which to look for programs.
	SearchPath []string
	// StateDir holds the journal and the ledger. Only administrators can write there.
	StateDir string
}

// Open returns this machine, or the unbooted Linux tree under root.
func Open(root string) (*Guest, error) {
	if root == "" || root == "/" {
		return thisMachine()
	}
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err == nil {
		_, err = os.ReadDir(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("root must be a folder that holds a Linux image: %w", err)
	}
	if resolved == "/" {
		return thisMachine()
	}
	return linuxTree(resolved), nil
}

func linuxTree(root string) *Guest {
	return &Guest{
		Files:      tree.New(tree.Style{}, root),
		Root:       root,
		SearchPath: []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/opt/bin"},
		StateDir:   "/var/lib/kubeletsvc",
	}
}

// Rehearsal returns a view of the guest in which changes stay in memory.
func (g *Guest) Rehearsal() *Guest {
	view := *g
	view.Files, view.Booted = g.Files.Rehearsal(), false
	if g.Windows != nil {
		view.Windows = winsys.NewMemory(g.Windows)
	}
	return &view
}

// Supposing returns a rehearsal in which a file has the given content.
func (g *Guest) Supposing(name string, content []byte) (*Guest, error) {
	view := g.Rehearsal()
	name, err := view.Files.Resolve(name)
	if err != nil {
		return nil, err
	}
	if err := view.Files.MkdirAll(view.Files.Dir(name)); err != nil {
		return nil, err
	}
	return view, view.Files.WriteFile(name, content, 0o644)
}

// FindProgram looks in the given folders and then on the search path. It
// returns "" if there is no such program.
func (g *Guest) FindProgram(program string, first ...string) string {
	for _, dirs := range [][]string{first, g.SearchPath} {
		for _, dir := range dirs {
			if name := g.Files.Path(dir, g.Files.Executable(program)); g.Files.IsAbs(dir) && g.Files.IsExecutable(name) {
				return name
			}
		}
	}
	return ""
}

// Command runs a program from the search path.
func (g *Guest) Command(program string, args ...string) (string, error) {
	path := g.FindProgram(program)
	if path == "" || g.Run == nil {
		return "", fmt.Errorf("cannot run %s: it is not on PATH", program)
	}
	return g.Run(context.TODO(), path, args...)
}

// Lock waits for other runs on this guest to end. It leaves no file behind.
func (g *Guest) Lock() (unlock func(), err error) {
	if !process.Await(context.TODO(), lockTimeout, func() bool {
		unlock, err = g.tryLock()
		return unlock != nil || err != nil
	}) {
		return nil, fmt.Errorf("another kubeletsvc has been at work here for %s; wait for it or end it", lockTimeout)
	}
	return unlock, err
}

// OwnProgram returns the running program's file, to install as launcher or recorder.
func OwnProgram() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
