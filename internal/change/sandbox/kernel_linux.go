package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const settingsCopy = scratch + "/settings"

// mountKernelFolders gives the sandbox a /sys that it can only read, and a /dev with no disk or other hardware.
func mountKernelFolders() error {
	const dev = newRoot + "/dev"
	if err := mountNew("tmpfs", dev, 0, "mode=755,size=1m"); err != nil {
		return err
	}
	errs := []error{
		mountNew("sysfs", newRoot+"/sys", unix.MS_RDONLY, ""),
		mountNew("tmpfs", dev+"/shm", 0, "mode=1777,size=10%"),
		mountNew("devpts", dev+"/pts", 0, "newinstance,ptmxmode=666,mode=620"),
		copySettings(),
	}
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		errs = append(errs, os.WriteFile(dev+"/"+device, nil, 0o600), bindReadOnly("/dev/"+device, dev+"/"+device))
	}
	for name, target := range map[string]string{
		"fd":      "/proc/self/fd",
		"stdin":   "/proc/self/fd/0",
		"stdout":  "/proc/self/fd/1",
		"stderr":  "/proc/self/fd/2",
		"ptmx":    "pts/ptmx",
		"console": "null",
		"kmsg":    "null",
		"log":     "/run/systemd/journal/dev-log",
	} {
		errs = append(errs, os.Symlink(target, dev+"/"+name))
	}
	return errors.Join(errs...)
}

// copySettings turns /proc/sys into plain files, so that sysctl -w succeeds in the sandbox and changes nothing.
func copySettings() error {
	if err := os.Mkdir(settingsCopy, 0o755); err != nil {
		return err
	}
	return filepath.WalkDir("/proc/sys", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // A network interface has gone, and taken its settings with it.
		}
		copied := settingsCopy + name[len("/proc/sys"):]
		switch {
		case name == "/proc/sys/fs/binfmt_misc":
			return fs.SkipDir // Looking into it would make systemd mount it.
		case entry.IsDir():
			return os.MkdirAll(copied, 0o755)
		}
		value, _ := os.ReadFile(name) // Some settings can only be written.
		return os.WriteFile(copied, value, 0o644)
	})
}

// mountProc covers the parts of /proc through which root changes the kernel even without privileges.
func mountProc() error {
	const proc = newRoot + "/proc"
	if err := mountNew("proc", proc, 0, ""); err != nil {
		return err
	}
	errs := []error{mount(settingsCopy, proc+"/sys", "", unix.MS_BIND, "")}
	writable := []string{"acpi", "asound", "bus", "driver", "dynamic_debug", "fs", "irq", "scsi", "sysrq-trigger"}
	for _, name := range writable {
		if err := bindReadOnly(proc+"/"+name, proc+"/"+name); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
