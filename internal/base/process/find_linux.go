package process

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	ticksPerSecond = 100 // USER_HZ, on every architecture
	maxCommLength  = 15
	// startTimeField counts from the field after the name in /proc/PID/stat.
	startTimeField = 19
)

// Find lists the processes that run a program of this file name. Those in
// containers, such as a nested cluster's kubelets, do not count.
func Find(program string) ([]Process, error) {
	pids, err := allPIDs()
	name := path.Base(program)
	ownNamespace, _ := os.Readlink("/proc/self/ns/pid")
	var found []Process
	for _, pid := range pids {
		stat, _ := os.ReadFile(procFile(pid, "stat"))
		_, rest, hasName := strings.Cut(string(stat), " ("+name[:min(len(name), maxCommLength)]+") ")
		fields := strings.Fields(rest)
		if !hasName || len(fields) <= startTimeField || fields[0] == "Z" {
			continue
		}
		if namespace, err := os.Readlink(procFile(pid, "ns/pid")); err == nil && namespace != ownNamespace {
			continue
		}
		args := commandLine(pid)
		// A script's command line begins with its interpreter.
		if len(args) > 1 && path.Base(args[0]) != name && path.Base(args[1]) == name {
			args = args[1:]
		}
		if args != nil {
			found = append(found, Process{PID: pid, Args: args[1:], Started: startTime(fields[startTimeField])})
		}
	}
	return found, err
}

// Running lists the processes that run one of these very files, under whatever name.
func Running(programs ...string) []Process {
	var files []os.FileInfo
	for _, program := range programs {
		if info, err := os.Stat(program); err == nil {
			files = append(files, info)
		}
	}
	pids, _ := allPIDs() // Without /proc, no process can be seen.
	var found []Process
	for _, pid := range pids {
		running, err := os.Stat(procFile(pid, "exe"))
		if err != nil || !slices.ContainsFunc(files, func(file os.FileInfo) bool { return os.SameFile(file, running) }) {
			continue
		}
		if args := commandLine(pid); args != nil {
			found = append(found, Process{PID: pid, Args: args[1:]})
		}
	}
	return found
}

func allPIDs() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// commandLine returns nil for a process that is just starting or ending.
func commandLine(pid int) []string {
	content, _ := os.ReadFile(procFile(pid, "cmdline"))
	if len(content) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

func startTime(ticksSinceBoot string) time.Time {
	ticks, _ := strconv.ParseInt(ticksSinceBoot, 10, 64)
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	// Rounding up keeps a file written just before the start from looking newer.
	return time.Now().Add(time.Duration(ticks+1)*(time.Second/ticksPerSecond) - time.Duration(uptime.Nano()))
}

// Alive reports whether a process exists.
func Alive(pid int) bool {
	return !errors.Is(unix.Kill(pid, 0), unix.ESRCH)
}

// IsOutdated reports whether a process runs another file than the one that is now at the resolved path.
func IsOutdated(pid int, resolved string) bool {
	runs, errLink := os.Readlink(procFile(pid, "exe"))
	running, errRunning := os.Stat(procFile(pid, "exe"))
	onDisk, errOnDisk := os.Stat(resolved)
	if errors.Join(errLink, errRunning, errOnDisk) != nil {
		return false // Only root may look at root's processes.
	}
	// The sizes differ where a mount has put another file at the same path.
	return strings.HasSuffix(runs, " (deleted)") || running.Size() != onDisk.Size() ||
		runs != resolved && !os.SameFile(running, onDisk)
}
