package windows

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Windows gives its system drive this letter, whatever letter the drive has where it is mounted now.
var style = tree.Style{Drive: "C:"}

// maxLinks is how many links Windows follows in one path.
const maxLinks = 63

var (
	errOtherDrive = format.Refusal{What: "what is not on the system drive", WayForward: format.AskTheGuest}
	errLoop       = format.Refusal{What: "a file whose links form a loop", WayForward: "remove the loop"}
)

// drive is a Source that takes Windows paths. It finds them among the files below as Windows would:
// without regard to case, and through every link, the last one included.
type drive struct {
	below tree.Source
	// mountPoints are the names of the image's folder on this machine.
	mountPoints []string
}

func newDrive(below tree.Source, host string) *drive {
	d := &drive{below: below}
	if host == "" {
		return d
	}
	absolute, _ := filepath.Abs(host)
	resolved, _ := filepath.EvalSymlinks(absolute)
	d.mountPoints = []string{filepath.ToSlash(absolute), filepath.ToSlash(resolved)}
	return d
}

func (d *drive) Lstat(name string) (tree.Info, error) {
	_, info, err := d.find(name)
	if err != nil {
		return tree.Info{}, failed("stat", name, err)
	}
	// Windows has no permission bits, and any file can be run.
	return tree.Info{Mode: info.Mode.Type() | 0o755, Size: info.Size, ModTime: info.ModTime}, nil
}

func (d *drive) Open(name string) (tree.File, error) {
	stored, _, err := d.find(name)
	if err != nil {
		return nil, failed("open", name, err)
	}
	file, err := d.below.Open(stored)
	return file, failed("open", name, err)
}

func (d *drive) ReadDir(name string) ([]tree.Entry, error) {
	stored, _, err := d.find(name)
	if err != nil {
		return nil, failed("list", name, err)
	}
	entries, err := d.below.ReadDir(stored)
	return entries, failed("list", name, err)
}

// failed names the guest's path in an error. It passes nil on as it is.
func failed(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = inner.Err
	}
	return &fs.PathError{Op: operation, Path: name, Err: err}
}

// find returns the path that the files below have for a Windows path, and what is there.
func (d *drive) find(name string) (string, tree.Info, error) {
	pending, err := split(name)
	if err != nil {
		return "", tree.Info{}, err
	}
	folder := tree.Info{Mode: fs.ModeDir}
	stored := "/"
	info := folder
	for links := 0; len(pending) > 0; {
		part := pending[0]
		pending = pending[1:]
		if !info.Mode.IsDir() {
			return "", tree.Info{}, syscall.ENOTDIR
		}
		if part == "." || part == ".." {
			stored = path.Join(stored, part)
			continue
		}
		if stored, info, err = d.child(stored, part); err != nil {
			return "", tree.Info{}, err
		}
		if info.Link == "" {
			continue
		}
		links++
		if links > maxLinks {
			return "", tree.Info{}, errLoop
		}
		leadsTo, err := d.destination(info.Link)
		if err != nil {
			return "", tree.Info{}, err
		}
		parts, err := split(leadsTo)
		if err != nil {
			return "", tree.Info{}, err
		}
		pending = append(parts, pending...)
		info = folder
		stored = path.Dir(stored)
		if style.IsAbs(withoutDevicePrefix(leadsTo)) {
			stored = "/"
		}
	}
	return stored, info, nil
}

// child finds a name in a folder. The exact spelling wins, since a case-sensitive folder can hold several.
func (d *drive) child(folder, name string) (string, tree.Info, error) {
	// No file has such a name on Windows, and one that is too long is an error of another kind below.
	if strings.ContainsAny(name, "\x00\"*:<>?|") || len([]rune(name)) > 255 {
		return "", tree.Info{}, fs.ErrNotExist
	}
	stored := path.Join(folder, name)
	info, err := d.below.Lstat(stored)
	if !tree.IsAbsent(err) {
		return stored, info, err
	}
	entries, err := d.below.ReadDir(folder)
	if err != nil {
		return "", tree.Info{}, err
	}
	for _, entry := range entries {
		if strings.EqualFold(entry.Name, name) {
			stored = path.Join(folder, entry.Name)
			info, err = d.below.Lstat(stored)
			return stored, info, err
		}
	}
	return "", tree.Info{}, fs.ErrNotExist
}

// destination returns where a link leads in the guest. A driver that mounts NTFS rewrites links for this machine.
func (d *drive) destination(link string) (string, error) {
	// ntfs-3g shows this in place of a file that it has no plugin for.
	if strings.HasPrefix(link, "unsupported reparse") {
		return "", format.Refusal{What: "what the mounted drive does not show, as with CompactOS", WayForward: uncompact}
	}
	// ntfs-3g leaves the drive letter in a link whose destination it did not find.
	if _, original, isUnresolved := strings.Cut(link, ".NTFS-3G/"); isUnresolved {
		return original, nil
	}
	if !strings.HasPrefix(link, "/") {
		return link, nil
	}
	for _, mountPoint := range d.mountPoints {
		if inside, isInside := strings.CutPrefix(link+"/", mountPoint+"/"); isInside {
			return "/" + inside, nil
		}
	}
	// This is either a path from the top of the drive, or one through a mount point that has since moved.
	top, _, _ := strings.Cut(link[1:], "/")
	if _, _, err := d.child("/", top); tree.IsAbsent(err) {
		return "", format.Refusal{
			What:       "a link to " + link + ", which is outside the drive",
			WayForward: "set root to the folder where the drive is mounted, or to the disk image itself",
		}
	}
	return link, nil
}

// split returns the elements of a path on the system drive.
func split(name string) ([]string, error) {
	if !isOnSystemDrive(name) {
		return nil, errOtherDrive
	}
	name = withoutDevicePrefix(name)
	if hasDrive(name) {
		name = name[len(style.Drive):]
	}
	return strings.FieldsFunc(name, func(c rune) bool { return c == '\\' || c == '/' }), nil
}

func isOnSystemDrive(name string) bool {
	plain := withoutDevicePrefix(name)
	if hasDrive(plain) {
		return strings.EqualFold(plain[:2], style.Drive)
	}
	namesVolumeOrShare := plain != name || strings.HasPrefix(name, `\\`)
	return !namesVolumeOrShare
}

// withoutDevicePrefix drops what Windows puts before an absolute path in a link.
func withoutDevicePrefix(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, `\??\`), `\\?\`)
}

func hasDrive(name string) bool { return len(name) >= 2 && name[1] == ':' }
