//go:build unix

package guest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

func thisMachine() (*Guest, error) {
	g := linuxTree("")
	g.Run, g.Booted = process.Run, sharesRootWithInit()
	g.SearchPath = append(filepath.SplitList(os.Getenv("PATH")), g.SearchPath...)
	return g, nil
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

// CheckPrivileges says what this process lacks to change the guest.
func (g *Guest) CheckPrivileges() error {
	if g.Root != "" {
		if err := unix.Access(g.Root, unix.W_OK); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("no permission to write to %s; run as its owner or as root (sudo, or become in Ansible)", g.Root)
		}
	} else if os.Geteuid() != 0 {
		return errors.New("this needs root privileges; use sudo, or become in Ansible")
	}
	return nil
}

func (g *Guest) tryLock() (func(), error) {
	root, err := os.Open(cmp.Or(g.Root, "/"))
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(root.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, root.Close()
	}
	// A file system without locks is no reason to refuse the work.
	return func() { _ = root.Close() }, nil
}

// Relabel gives files the SELinux labels that the policy has for their names.
func (g *Guest) Relabel(names ...string) error {
	if !g.Booted || len(names) == 0 || !g.Files.Exists("/sys/fs/selinux/enforce") || g.FindProgram("restorecon") == "" {
		return nil
	}
	_, err := g.Command("restorecon", append([]string{"-i", "--"}, names...)...)
	return err
}
