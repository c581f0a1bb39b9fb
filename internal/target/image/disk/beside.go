package disk

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// OpenFile opens a file or a block device of this machine.
func OpenFile(path string) (File, io.Closer, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, nil, err
	}
	// Seeking also gives the size of a block device.
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		_ = file.Close()
		return File{}, nil, err
	}
	return File{io.NewSectionReader(file, 0, size), path}, file, nil
}

// Name lets the qcow2 library find a backing file.
func (f File) Name() string { return f.Path }

// named returns the path of a file that this one names.
func (f File) named(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(f.Path), name)
}

// openBeside follows a name in an image only inside the image's folder. A stranger's image could otherwise
// name any file of this machine, and have it quoted in the result. role is what the file is to the image.
func (d *Disk) openBeside(file File, role, name string) (File, error) {
	if file.Path == "" {
		what := fmt.Sprintf("a disk in an archive that has the %s %q", role, name)
		return File{}, format.Refusal{What: what, WayForward: "unpack it with tar -xf, and verify the disk"}
	}
	path, err := filepath.EvalSymlinks(file.named(name))
	if err != nil || !isFileWithin(path, d.folder) {
		return File{}, format.Refusal{
			What:       fmt.Sprintf("the %s %q, which is not a file in the image's own folder", role, name),
			WayForward: "put it there; or, if you trust the image, " + format.Convert,
		}
	}
	other, closer, err := OpenFile(path)
	if err == nil {
		d.opened = append(d.opened, closer)
	}
	return other, err
}

func isFileWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
