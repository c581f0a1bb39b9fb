package target

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Open returns this machine, or the unbooted Linux image under root.
func Open(root string) (*Writable, error) {
	if root == "" || root == "/" {
		return ThisMachine(), nil
	}
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, statErr := os.Stat(resolved); err == nil && statErr == nil && info.Mode().IsRegular() {
		return nil, fmt.Errorf("root must be a folder that holds a Linux image, but %s is a file; a disk image or "+
			"tar file needs the full program, kubeletsvc, or Packer's post-processor kubelet-verify", root)
	}
	if err == nil {
		_, err = os.ReadDir(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("root must be a folder that holds a Linux image, or an image file: %w", err)
	}
	if resolved == "/" {
		return ThisMachine(), nil
	}
	return Folder(Linux, resolved), nil
}

// Folder returns the files under root as a target. A root of "" is this machine's own.
func Folder(system OS, root string) *Writable {
	w := &Writable{Target: &Target{OS: system, Host: root, Root: root}}
	if system == Windows {
		w.layOutWindows("C:")
		return w
	}
	w.Files, w.Write = tree.NewWritable(tree.Style{}, root)
	w.SearchPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/opt/bin"}
	w.StateDir = "/var/lib/kubeletsvc"
	return w
}

// Image returns a target whose files come from a disk image or an archive. It can only be verified, so it has no
// means to write. path is where the image is on this machine.
func Image(system OS, files tree.Source, path string) *Writable {
	w := Folder(system, path)
	w.Files = tree.FromSource(w.Files.Style, files)
	w.Write = nil
	return w
}

func (w *Writable) layOutWindows(systemDrive string) {
	w.Files, w.Write = tree.NewWritable(tree.Style{Drive: systemDrive}, w.Root)
	// Any user can create folders in ProgramData, and so could plant a journal there.
	w.StateDir = w.Files.Path(`\Program Files\kubeletsvc`)
}
