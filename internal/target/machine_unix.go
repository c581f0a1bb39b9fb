//go:build unix

package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
)

// ThisMachine returns the machine that this program runs on.
func ThisMachine() *Writable {
	w := Folder(Linux, "")
	w.Host, _ = os.Hostname()
	w.Booted = sharesRootWithInit()
	w.SearchPath = append(filepath.SplitList(os.Getenv("PATH")), w.SearchPath...)
	w.Run = process.Run
	return w
}

// sharesRootWithInit is false in a chroot, where the running init is the build
// host's, even if its /proc and /run are mounted here.
func sharesRootWithInit() bool {
	initRoot, err := os.Stat("/proc/1/root")
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	ownRoot, err := os.Stat("/")
	return err == nil && os.SameFile(initRoot, ownRoot)
}

// CheckPrivileges says what this process lacks to change the target.
func (w *Writable) CheckPrivileges() error {
	if w.Root != "" {
		if err := unix.Access(w.Root, unix.W_OK); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("no permission to write to %s; "+
				"run as its owner or as root (sudo, or become in Ansible)", w.Root)
		}
	} else if os.Geteuid() != 0 {
		return errors.New("this needs root privileges; use sudo, or become in Ansible")
	}
	return nil
}

func (w *Writable) tryLock() (func(), error) {
	root, err := os.Open(cmp.Or(w.Root, "/"))
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(root.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, root.Close()
	}
	// A file system without locks is no reason to refuse the work.
	return func() { _ = root.Close() }, nil
}

// Relabel gives files the SELinux labels that the policy has for their names. It passes over those that are gone.
func (w *Writable) Relabel(ctx context.Context, names ...string) error {
	hasSELinux := w.Booted && w.Files.Exists("/sys/fs/selinux/enforce")
	if !hasSELinux || w.FindProgram("restorecon") == "" {
		return nil
	}
	// Even with -i, restorecon fails on a name whose folder has been removed.
	present := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := w.Files.Lstat(name)
		return err != nil
	})
	if len(present) == 0 {
		return nil
	}
	_, err := w.Command(ctx, "restorecon", append([]string{"-i", "--"}, present...)...)
	return err
}
