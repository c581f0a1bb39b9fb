package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const (
	// scratch holds all that the sandbox writes. Making a folder for it would change the machine, so the keeper
	// mounts it over one that every machine has and that is not copied.
	scratch = "/sys"
	newRoot = scratch + "/root"
)

// buildRoot copies the machine's tree of mounts to newRoot. It returns the points that must yet be made read-only.
func buildRoot() (readOnly []string, err error) {
	unix.Umask(0)
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	points, err := pointsToCopy()
	if err != nil {
		return nil, err
	}
	// The limit keeps a hook that fills its disk from taking all the machine's memory.
	if err := mount("tmpfs", scratch, "tmpfs", 0, "size=25%,mode=755"); err != nil {
		return nil, err
	}
	if err := os.Mkdir(newRoot, 0o755); err != nil {
		return nil, err
	}
	for _, point := range points {
		// Without either, the point is hidden below another mount, or is some user's private file system.
		info, errInfo := os.Lstat(point)
		flags, errFlags := mountFlags(point)
		if errInfo != nil || errFlags != nil {
			continue
		}
		if err := copyMount(point, info, flags); err != nil {
			return nil, err
		}
		if flags&unix.MS_RDONLY != 0 && info.IsDir() {
			readOnly = append(readOnly, point)
		}
	}
	return readOnly, mountKernelFolders()
}

// pointsToCopy lists the mounts that hold files, each after those above it.
func pointsToCopy() ([]string, error) {
	mounted, err := mounts.Current()
	points := []string{"/"}
	for _, entry := range mounted {
		top, _, _ := strings.Cut(strings.TrimPrefix(entry.Point, "/"), "/")
		isKernels := slices.Contains([]string{"proc", "sys", "dev"}, top)
		if !isKernels && !slices.Contains(withoutFiles, entry.FileSystem) {
			points = append(points, entry.Point)
		}
	}
	slices.Sort(points)
	return slices.Compact(points), err
}

// withoutFiles lists the kinds of file system that are the kernel's interfaces, wherever they are mounted.
var withoutFiles = []string{
	"autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "debugfs", "devpts", "devtmpfs", "hugetlbfs", "mqueue", "nsfs",
	"proc", "rpc_pipefs", "securityfs", "selinuxfs", "sysfs", "tracefs",
}

func copyMount(point string, info os.FileInfo, flags uintptr) error {
	if info.Mode().IsRegular() {
		return bindReadOnly(point, newRoot+point)
	}
	if !info.IsDir() {
		return nil // A socket or a device would lead out of the sandbox.
	}
	err := mountOverlay(point, info, flags&^unix.MS_RDONLY)
	// Some file systems, such as an EFI partition's, cannot lie under an overlay. A read-only mount still lets a
	// program use its sockets, so that will not do for those which hold the services' sockets.
	if err != nil && point != "/" && !strings.HasPrefix(point, "/run") {
		return bindReadOnly(point, newRoot+point)
	}
	return err
}

func mountOverlay(point string, info os.FileInfo, flags uintptr) error {
	layer, err := os.MkdirTemp(scratch, "layer")
	if err != nil {
		return err
	}
	// The overlay's top folder takes its mode, owner and label from the upper layer.
	upper := layer + "/upper"
	owner := info.Sys().(*syscall.Stat_t)
	err = errors.Join(
		os.Mkdir(layer+"/work", 0o700),
		os.Mkdir(upper, 0o700),
		os.Chown(upper, int(owner.Uid), int(owner.Gid)),
		os.Chmod(upper, info.Mode()),
		// The link spares us escaping the commas and colons in a path.
		os.Symlink(point, layer+"/lower"),
	)
	if err != nil {
		return err
	}
	tree.CopyLabel(point, upper)
	// Without redirect_dir, renaming a folder fails.
	options := fmt.Sprintf("lowerdir=%[1]s/lower,upperdir=%[1]s/upper,workdir=%[1]s/work,redirect_dir=on", layer)
	if err := unix.Mount("overlay", path.Join(newRoot, point), "overlay", flags|unix.MS_NODEV, options); err != nil {
		return fmt.Errorf("laying an overlay on %s: %w", point, err)
	}
	return nil
}

// enterRoot makes newRoot the root of the keeper and of init, and drops the machine's own mounts.
func enterRoot() error {
	if err := os.Chdir(newRoot); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("dropping the old root: %w", err)
	}
	return os.Chdir("/")
}

func mount(source, point, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, point, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", path.Join("/", strings.TrimPrefix(point, newRoot)), err)
	}
	return nil
}

// mountNew mounts a file system that needs no source, and makes its folder if that is missing.
func mountNew(kind, point string, flags uintptr, options string) error {
	if err := os.MkdirAll(point, 0o755); err != nil {
		return err
	}
	return mount(kind, point, kind, flags, options)
}

func bindReadOnly(source, point string) error {
	if err := mount(source, point, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return makeReadOnly(point)
}

func makeReadOnly(point string) error {
	flags, err := mountFlags(point)
	if err != nil {
		return err
	}
	return mount("", point, "", flags|unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// mountFlags returns the options that decide what may be written and run. statfs and mount use the same bits for them.
func mountFlags(point string) (uintptr, error) {
	var status unix.Statfs_t
	err := unix.Statfs(point, &status)
	return uintptr(status.Flags) & (unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC), err
}
