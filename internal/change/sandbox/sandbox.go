// Package sandbox boots a throw-away copy of this Linux machine, and runs one job in it.
//
// The copy is a container. Every file system is an overlay whose changes stay in memory, and it has its own processes,
// its own service manager and no privileges over the kernel. It shares the network, but cannot reconfigure it.
// Nothing needs undoing afterwards, even if this program is killed.
//
// Our program runs in several roles, which it tells apart by argv[0]:
//
//	keeper    builds the file systems, waits for the answer, and ends the sandbox
//	└ init    gives up the machine's privileges, and becomes the service manager
//	  └ job   does the caller's work
package sandbox

import "io/fs"

// Spec says how the sandbox differs from the machine, and what to do in it.
type Spec struct {
	// Hide lists files and folders that the sandbox lacks.
	Hide []string
	// Files are written after that. Each replaces what is at its path, even a link.
	Files []File
	// Init is the command that becomes process 1, and Environment is all of its environment.
	// With no command, process 1 only collects ended processes.
	Init, Environment []string
	// Input is for the Job.
	Input []byte
}

// File is a file that only the sandbox has.
type File struct {
	Path    string
	Content []byte
	Mode    fs.FileMode
	// IsOwnProgram stands for the content of the running program.
	IsOwnProgram bool
}

// Job runs as root inside the sandbox, while Init is starting.
type Job func(input []byte) (output []byte, err error)
