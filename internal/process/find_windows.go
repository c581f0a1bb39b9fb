package process

import (
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
)

// Find lists the processes that run a program of this file name.
func Find(program string) ([]Process, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot)
	var found []Process
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		pid := int(entry.ProcessID)
		if strings.EqualFold(windows.UTF16ToString(entry.ExeFile[:]), filepath.Base(program)) && Alive(pid) {
			found = append(found, describe(pid))
		}
	}
	return found, nil
}

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return err == windows.ERROR_ACCESS_DENIED //nolint:errorlint // A bare errno.
	}
	defer windows.CloseHandle(handle)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

func describe(pid int) Process {
	process := Process{PID: pid}
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
	if err != nil {
		return process
	}
	defer windows.CloseHandle(handle)
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) == nil {
		process.Started = time.Unix(0, created.Nanoseconds())
	}
	if args := quote.SplitWindows(commandLine(handle)); len(args) > 0 {
		process.Args = args[1:]
	}
	return process
}

// commandLine reads another process's command line from its PEB. Its addresses
// are not ours, so they stay integers, out of the garbage collector's sight.
func commandLine(handle windows.Handle) string {
	var (
		basic      [unsafe.Sizeof(windows.PROCESS_BASIC_INFORMATION{}) / unsafe.Sizeof(uintptr(0))]uintptr
		parameters uintptr
		line       struct {
			length, capacity uint16
			buffer           uintptr
		}
	)
	read := func(address uintptr, into unsafe.Pointer, size uintptr) bool {
		return windows.ReadProcessMemory(handle, address, (*byte)(into), size, nil) == nil
	}
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) != nil {
		return ""
	}
	peb := basic[unsafe.Offsetof(windows.PROCESS_BASIC_INFORMATION{}.PebBaseAddress)/unsafe.Sizeof(uintptr(0))]
	if !read(peb+unsafe.Offsetof(windows.PEB{}.ProcessParameters), unsafe.Pointer(&parameters), unsafe.Sizeof(parameters)) ||
		!read(parameters+unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine), unsafe.Pointer(&line), unsafe.Sizeof(line)) {
		return ""
	}
	units := make([]uint16, line.length/2+1)
	if !read(line.buffer, unsafe.Pointer(&units[0]), uintptr(line.length)) {
		return ""
	}
	return windows.UTF16ToString(units)
}
