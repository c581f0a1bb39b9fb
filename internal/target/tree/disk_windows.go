package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// busyPatience outlasts a virus scanner's look at a new file.
const busyPatience = 10 * time.Second

const readFlags = os.O_RDONLY

// create gives the file its rights from the first byte: only SYSTEM and
// administrators write, and users read only what mode lets others read.
func create(native string, mode fs.FileMode) (*os.File, error) {
	sddl := "D:P(A;;FA;;;SY)(A;;FA;;;BA)"
	if mode&0o004 != 0 {
		sddl += "(A;;0x1200a9;;;BU)"
	}
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(native)
	if err != nil {
		return nil, err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: descriptor}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, &attributes,
		windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: native, Err: err}
	}
	return os.NewFile(uintptr(handle), native), nil
}

func rename(from, to string) error {
	return retryBusy(func() error {
		err := os.Rename(from, to)
		if !isBusy(err) {
			return err
		}
		retired, ok := retire(to)
		if !ok {
			return err
		}
		if err := os.Rename(from, to); err != nil {
			_ = os.Rename(retired, to)
			return err
		}
		discard(retired)
		return nil
	})
}

func remove(native string) error {
	return retryBusy(func() error {
		err := os.Remove(native)
		if isBusy(err) {
			if retired, ok := retire(native); ok {
				discard(retired)
				return nil
			}
		}
		return err
	})
}

// retire moves a running program out of the way: it can be renamed, but neither
// replaced nor deleted.
func retire(native string) (string, bool) {
	retired := fmt.Sprintf("%s%d", retiredPrefix(native), time.Now().UnixNano())
	return retired, strings.EqualFold(filepath.Ext(native), ".exe") && os.Rename(native, retired) == nil
}

func retiredPrefix(native string) string { return native + ".kubeletsvc-old-" }

// discard deletes a retired program now if it has exited, or else at the next boot.
func discard(retired string) {
	if name, err := windows.UTF16PtrFromString(retired); err == nil && os.Remove(retired) != nil {
		_ = windows.MoveFileEx(name, nil, windows.MOVEFILE_DELAY_UNTIL_REBOOT)
	}
}

func discardLeftovers(native string) {
	_ = os.Remove(draftOf(native))
	entries, _ := os.ReadDir(filepath.Dir(native))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(retiredPrefix(native))) {
			_ = os.Remove(filepath.Join(filepath.Dir(native), entry.Name()))
		}
	}
}

func retryBusy(do func() error) error {
	deadline := time.Now().Add(busyPatience)
	for {
		err := do()
		var renaming *os.LinkError
		// A denied open is final, but a denied rename may only mean an open target.
		final := !isBusy(err) || errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.As(err, &renaming)
		if final || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

func inheritAttributes(_, _ string) {}

// stat follows links, because Tree.Resolve leaves that to Windows.
func stat(native string) (fs.FileInfo, error) { return os.Stat(native) }
