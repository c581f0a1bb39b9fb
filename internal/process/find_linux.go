package process

import (
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	ticksPerSecond = 100 // USER_HZ, on every architecture
	maxCommLength  = 15
)

// Find lists the processes that run a program of this file name. Those in
// containers, such as a nested cluster's kubelets, do not count.
func Find(program string) ([]Process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	name := path.Base(program)
	ownNamespace, _ := os.Readlink("/proc/self/ns/pid")
	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		dir := "/proc/" + entry.Name()
		stat, _ := os.ReadFile(dir + "/stat")
		_, rest, matches := strings.Cut(string(stat), " ("+name[:min(len(name), maxCommLength)]+") ")
		fields := strings.Fields(rest)
		if !matches || len(fields) < 20 || fields[0] == "Z" {
			continue
		}
		if namespace, err := os.Readlink(dir + "/ns/pid"); err == nil && namespace != ownNamespace {
			continue
		}
		if commandLine, _ := os.ReadFile(dir + "/cmdline"); len(commandLine) > 0 {
			args := strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")
			// A script's command line begins with its interpreter.
			if len(args) > 1 && path.Base(args[0]) != name && path.Base(args[1]) == name {
				args = args[1:]
			}
			found = append(found, Process{PID: pid, Args: args[1:], Started: startTime(fields[19])})
		}
	}
	return found, nil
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
