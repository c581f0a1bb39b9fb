package image

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/windows"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Among returns those of the files that look like a disk or an archive, even one that would be refused.
// A disk that is in several files counts once.
func Among(names []string) []string {
	var images, pieces []string
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, closer, err := disk.OpenFile(name)
		if err != nil {
			continue
		}
		if kind, _ := format.Of(file); kind.MayHoldSystem() {
			images = append(images, name)
		}
		pieces = append(pieces, disk.Pieces(file)...)
		_ = closer.Close()
	}
	return slices.DeleteFunc(images, func(name string) bool { return slices.Contains(pieces, filepath.Clean(name)) })
}

// Locate reports whether root is something that only this package can open, and returns its real path.
func Locate(root string) (path string, isImage bool) {
	if root == "" || root == "/" {
		return "", false
	}
	// A shell's <(command) is a link that leads to no path.
	if info, err := os.Stat(root); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return root, true
	}
	path, err := filepath.Abs(root)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil || path == "/" {
		return "", false
	}
	info, err := os.Stat(path)
	return path, err == nil && (!info.IsDir() || windows.IsSystemDrive(tree.Folder(path)))
}

// CheckIsNoOutputFolder refuses a builder's output folder, which holds a disk and not a system's files.
func CheckIsNoOutputFolder(root string) error {
	if root == "" || has(tree.Folder(root), "/etc") || has(tree.Folder(root), "/usr") {
		return nil
	}
	entries, _ := os.ReadDir(root) // The engine reports a folder that cannot be read.
	var names []string
	for _, entry := range entries {
		names = append(names, filepath.Join(root, entry.Name()))
	}
	if images := Among(names); len(images) > 0 {
		return fmt.Errorf("root: %s has no etc or usr, but it holds the image %s; set root to that file",
			root, images[0])
	}
	return nil
}

// CheckReadable refuses a file that we may not open, or cannot read out of order.
func CheckReadable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeCharDevice) != 0 {
		return fmt.Errorf("%s is a pipe or the like, but an image is read out of order; save it as a file", path)
	}
	if info.Mode().IsRegular() && info.Size() == 0 {
		return fmt.Errorf("%s is empty; run the step that writes it again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}
