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

// runConfined takes root's rights and the network away from kubelet, or as much of that as it can. Only root may run
// a program under /root, and a container may not make a network. This is a second safeguard behind the arguments
// that stop kubelet, so it is still run where neither is possible.
func runConfined(dir string, command func() *exec.Cmd) ([]byte, error) {
	var confinements []syscall.SysProcAttr
	if os.Geteuid() == 0 && giveTo(confinedUser, dir) == nil {
		user := &syscall.Credential{Uid: confinedUser, Gid: confinedUser}
		confinements = []syscall.SysProcAttr{
			{Credential: user, Cloneflags: syscall.CLONE_NEWNET},
			{Credential: user},
			{Cloneflags: syscall.CLONE_NEWNET},
		}
	}
	for i := range confinements {
		cmd := command()
		cmd.SysProcAttr = &confinements[i]
		output, err := cmd.CombinedOutput()
		if hasStarted := cmd.Process != nil; hasStarted {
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
