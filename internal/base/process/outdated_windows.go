package process

import (
	"os"

	"golang.org/x/sys/windows"
)

// IsOutdated reports whether a process runs another file than the one that is now at the
// path. A running program can only be replaced by renaming it, which its image name follows.
func IsOutdated(pid int, path string) bool {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle)
	name := make([]uint16, windows.MAX_LONG_PATH)
	size := uint32(len(name))
	if windows.QueryFullProcessImageName(handle, 0, &name[0], &size) != nil {
		return false
	}
	running, errRunning := os.Stat(windows.UTF16ToString(name[:size]))
	onDisk, errOnDisk := os.Stat(path)
	return errRunning == nil && errOnDisk == nil && !os.SameFile(running, onDisk)
}
