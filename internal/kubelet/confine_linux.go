package kubelet

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// confinedUser is an id that distributions leave unused, so no other process can read what it owns.
const confinedUser = 65533

// scratchParent prefers /run, which is in memory on a booted machine and so never becomes part of an image.
func scratchParent() string {
	if os.Geteuid() == 0 {
		return "/run"
	}
	return os.TempDir()
}

// runConfined takes root's rights and the network away from kubelet. That is a second
// safeguard behind the arguments that stop it, so kubelet is still run where it is not possible.
func runConfined(dir string, command func() *exec.Cmd) ([]byte, error) {
	if os.Geteuid() == 0 && giveTo(confinedUser, dir) == nil {
		cmd := command()
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Credential: &syscall.Credential{Uid: confinedUser, Gid: confinedUser},
			Cloneflags: syscall.CLONE_NEWNET,
		}
		if output, err := cmd.CombinedOutput(); cmd.Process != nil {
			return output, err
		}
	}
	return command().CombinedOutput()
}

func giveTo(user int, dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, user, user)
	})
}
