package guest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func thisMachine() (*Guest, error) {
	files := tree.New(tree.Style{Drive: cmp.Or(os.Getenv("SystemDrive"), "C:")}, "")
	return &Guest{
		Files:      files,
		Windows:    winsys.Native{},
		Run:        process.Run,
		Booted:     true,
		SearchPath: filepath.SplitList(os.Getenv("PATH")),
		// Any user can create folders in ProgramData, and so could plant a journal there.
		StateDir: files.Path(`\Program Files\kubeletsvc`),
	}, nil
}

// CheckPrivileges says what this process lacks to change the guest.
func (g *Guest) CheckPrivileges() error {
	if g.Root == "" && !winsys.IsAdministrator() {
		return errors.New("this needs an administrator's privileges; connect as one, or use an elevated prompt")
	}
	return nil
}

// tryLock owns the lock by having created the object, which ends with the process.
func (g *Guest) tryLock() (func(), error) {
	handle, err := windows.CreateMutex(nil, false, windows.StringToUTF16Ptr(`Global\kubeletsvc`))
	switch {
	case errors.Is(err, windows.ERROR_ALREADY_EXISTS):
		return nil, windows.CloseHandle(handle)
	case errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return func() { _ = windows.CloseHandle(handle) }, nil
}

// Relabel is for SELinux.
func (g *Guest) Relabel(...string) error { return nil }
