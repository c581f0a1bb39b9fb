package target

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// ThisMachine returns the machine that this program runs on.
func ThisMachine() *Writable {
	w := &Writable{
		Target: &Target{
			OS:         Windows,
			Windows:    winsys.Native{},
			Booted:     true,
			SearchPath: filepath.SplitList(os.Getenv("PATH")),
		},
		Configure: winsys.Native{},
		Run:       process.Run,
		Services:  winsys.Native{},
	}
	w.Host, _ = os.Hostname()
	w.layOutWindows(cmp.Or(os.Getenv("SystemDrive"), "C:"))
	return w
}

// CheckPrivileges says what this process lacks to change the target.
func (w *Writable) CheckPrivileges() error {
	if w.Root == "" && !winsys.IsAdministrator() {
		return errors.New("this needs an administrator's privileges; connect as one, or use an elevated prompt")
	}
	return nil
}

// tryLock takes the lock by creating a named mutex, which Windows deletes when its creator ends.
func (w *Writable) tryLock() (func(), error) {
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

// Relabel does nothing, because Windows has no SELinux.
func (w *Writable) Relabel(context.Context, ...string) error { return nil }
