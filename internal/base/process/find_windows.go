package process

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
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
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer windows.CloseHandle(handle)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

func describe(pid int) Process {
	process := Process{PID: pid}
	enableDebugPrivilege()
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

// enableDebugPrivilege lets an administrator read the memory of a SYSTEM process.
// Administrators hold the privilege, but it is off until a process turns it on. For
// any other user this fails, and the process's arguments stay unknown.
// https://learn.microsoft.com/windows/win32/procthread/process-security-and-access-rights
var enableDebugPrivilege = sync.OnceFunc(func() {
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token) != nil {
		return
	}
	defer token.Close()
	privileges := windows.Tokenprivileges{PrivilegeCount: 1}
	debug := &privileges.Privileges[0]
	debug.Attributes = windows.SE_PRIVILEGE_ENABLED
	if windows.LookupPrivilegeValue(nil, windows.StringToUTF16Ptr("SeDebugPrivilege"), &debug.Luid) == nil {
		_ = windows.AdjustTokenPrivileges(token, false, &privileges, 0, nil, nil)
	}
})

// commandLine reads another process's command line, by way of its process environment
// block (PEB). It returns "" if it cannot. The addresses are in that process and not in
// ours, so they are kept as integers, which Go's garbage collector does not follow.
func commandLine(handle windows.Handle) string {
	peb, ok := pebAddress(handle)
	if !ok {
		return ""
	}
	var parameters uintptr
	if !readMemory(handle, peb+unsafe.Offsetof(windows.PEB{}.ProcessParameters), &parameters) {
		return ""
	}
	var line struct {
		length, capacity uint16
		buffer           uintptr
	}
	if !readMemory(handle, parameters+unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine), &line) {
		return ""
	}
	units := make([]uint16, line.length/2+1)
	into := (*byte)(unsafe.Pointer(&units[0]))
	if windows.ReadProcessMemory(handle, line.buffer, into, uintptr(line.length), nil) != nil {
		return ""
	}
	return windows.UTF16ToString(units)
}

func pebAddress(handle windows.Handle) (uintptr, bool) {
	const (
		wordSize = unsafe.Sizeof(uintptr(0))
		size     = unsafe.Sizeof(windows.PROCESS_BASIC_INFORMATION{})
		offset   = unsafe.Offsetof(windows.PROCESS_BASIC_INFORMATION{}.PebBaseAddress)
	)
	var words [size / wordSize]uintptr
	into := unsafe.Pointer(&words)
	err := windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, into, uint32(size), nil)
	return words[offset/wordSize], err == nil
}

// readMemory fills a value from another process's memory, and reports whether it could.
func readMemory[T any](handle windows.Handle, address uintptr, into *T) bool {
	return windows.ReadProcessMemory(handle, address, (*byte)(unsafe.Pointer(into)), unsafe.Sizeof(*into), nil) == nil
}
