//go:build unix

package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	selinuxLabel = "security.selinux"
	// readFlags cannot block, even on a FIFO that has just taken a file's place.
	readFlags = os.O_RDONLY | syscall.O_NONBLOCK
)

func create(native string, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(native, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Chmod(mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	syncFolderOf(to)
	return nil
}

// syncFolderOf makes a change of name outlast a power cut. The journal must reach the disk before the changes that it
// records, and be gone from it before a run reports success, or the next run would undo that work.
func syncFolderOf(native string) {
	if dir, err := os.Open(filepath.Dir(native)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

func stat(native string) (fs.FileInfo, error) { return os.Lstat(native) }

func ownerOf(info fs.FileInfo) (uid, gid int) {
	owner := info.Sys().(*syscall.Stat_t)
	return int(owner.Uid), int(owner.Gid)
}

func remove(native string) error {
	if err := os.Remove(native); err != nil {
		return err
	}
	syncFolderOf(native)
	return nil
}

func discardLeftovers(native string) { _ = os.Remove(draftOf(native)) }

func retryBusy(do func() error) error { return do() }

// inheritAttributes gives a new file the owner and SELinux label of the one that
// it replaces. Otherwise it takes its folder's label, unless the kernel gave it one.
func inheritAttributes(native, replaces string) {
	if info, err := os.Lstat(replaces); err == nil && info.Mode().IsRegular() {
		uid, gid := ownerOf(info)
		_ = os.Lchown(native, uid, gid)
		CopyLabel(replaces, native)
	} else if _, err := unix.Lgetxattr(native, selinuxLabel, nil); err != nil {
		CopyLabel(filepath.Dir(native), native)
	}
}

// CopyLabel copies an SELinux label between files of this machine, if there is one.
func CopyLabel(from, to string) {
	label := make([]byte, 1024)
	if size, err := unix.Lgetxattr(from, selinuxLabel, label); err == nil {
		_ = unix.Lsetxattr(to, selinuxLabel, label[:size], 0)
	}
}
