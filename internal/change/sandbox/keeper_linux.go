package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keep runs with the machine's privileges, in a mount namespace of its own.
func keep() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	var spec Spec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	readOnly, err := buildRoot()
	if err != nil {
		return err
	}
	group, err := newControlGroup()
	if err != nil {
		return err
	}
	defer group.remove()

	first, err := startInit(ctx)
	if err != nil {
		return fmt.Errorf("making a user namespace: %w", err)
	}
	defer first.end()
	if err := group.add(first.Process.Pid); err != nil {
		return err
	}
	if err := first.mountItsProc(ctx); err != nil {
		return err
	}
	if err := enterRoot(); err != nil {
		return err
	}
	if err := spec.apply(); err != nil {
		return err
	}
	for _, point := range readOnly {
		if err := makeReadOnly(point); err != nil {
			return err
		}
	}
	if _, err := first.goAhead.Write([]byte{0}); err != nil {
		return err
	}
	_, err = io.Copy(os.Stdout, first.answer)
	return err
}

// initProcess is the sandbox's process 1. When it ends, the kernel kills all the others.
type initProcess struct {
	*exec.Cmd
	goAhead io.Writer
	answer  io.Reader
}

func startInit(ctx context.Context) (initProcess, error) {
	users, errUsers := sameIDs("/proc/self/uid_map")
	groups, errGroups := sameIDs("/proc/self/gid_map")
	cmd := inRole(ctx, initRole)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:                 unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		UidMappings:                users,
		GidMappings:                groups,
		GidMappingsEnableSetgroups: true,
		Pdeathsig:                  syscall.SIGKILL,
	}
	goAhead, errInput := cmd.StdinPipe()
	reply, errOutput := cmd.StdoutPipe()
	if err := errors.Join(errUsers, errGroups, errInput, errOutput); err != nil {
		return initProcess{}, err
	}
	return initProcess{cmd, goAhead, reply}, cmd.Start()
}

// sameIDs maps every user or group that we have to itself, so that files keep their owners.
func sameIDs(mapFile string) ([]syscall.SysProcIDMap, error) {
	content, err := os.ReadFile(mapFile)
	if err != nil {
		return nil, err
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(content)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err != nil {
			return nil, fmt.Errorf("%s: %w", mapFile, err)
		}
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges, nil
}

func (p initProcess) end() {
	_ = p.Process.Kill() // It may have ended by itself.
	_ = p.Wait()
}

// mountItsProc needs a child, because /proc shows the processes of the namespace from which it was mounted.
// If init mounted it, the sandbox could take the covers off the kernel's settings again.
func (p initProcess) mountItsProc(ctx context.Context) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/pid", p.Process.Pid))
	if err != nil {
		return err
	}
	defer namespace.Close()
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWPID); err != nil {
		return fmt.Errorf("joining its processes: %w", err)
	}
	output, err := inRole(ctx, procRole).Output()
	var failed answer
	if json.Unmarshal(output, &failed) == nil {
		return errors.New(failed.Error)
	}
	return err
}

// apply must only run after enterRoot, when no path or link can lead to the machine's own files.
func (spec Spec) apply() error {
	for _, name := range spec.Hide {
		if err := os.RemoveAll(name); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	for _, file := range append(spec.Files, File{Path: specPath, Content: encoded, Mode: 0o600}) {
		if err := file.write(); err != nil {
			return err
		}
	}
	return nil
}

func (f File) write() (err error) {
	if f.IsOwnProgram {
		// The keeper is not in the sandbox's /proc, but process 1 is still our program.
		if f.Content, err = os.ReadFile("/proc/1/exe"); err != nil {
			return err
		}
	}
	_ = unix.Unmount(f.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // Nearly always, nothing is mounted there.
	if err := os.RemoveAll(f.Path); err != nil {
		return err
	}
	if err := os.MkdirAll(path.Dir(f.Path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(f.Path, f.Content, f.Mode)
}

// controlGroup lies below the keeper's own. The sandbox's service manager takes it for the whole hierarchy.
type controlGroup struct {
	parent *os.Root
	name   string
}

func newControlGroup() (controlGroup, error) {
	const point = scratch + "/cgroup"
	// In the keeper's cgroup namespace, this mount cannot change the options of the machine's.
	if err := mountNew("cgroup2", point, 0, ""); err != nil {
		return controlGroup{}, err
	}
	dir, err := os.MkdirTemp(point, "kubeletsvc-probe-")
	if err != nil {
		return controlGroup{}, err
	}
	parent, err := os.OpenRoot(point)
	return controlGroup{parent, path.Base(dir)}, errors.Join(err, os.Chmod(dir, 0o755))
}

func (g controlGroup) add(pid int) error {
	return g.parent.WriteFile(g.name+"/cgroup.procs", []byte(strconv.Itoa(pid)), 0)
}

// remove ignores errors, because an empty group does no harm, and goes when its parent does.
func (g controlGroup) remove() {
	var groups []string
	_ = fs.WalkDir(g.parent.FS(), g.name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, name)
		}
		return nil
	})
	for _, name := range slices.Backward(groups) {
		_ = g.parent.Remove(name)
	}
}
