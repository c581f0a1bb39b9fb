package target

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"

// OS holds the facts that differ between Linux and Windows, so that shared code
// can ask for them and need not know which of the two it is working on.
type OS struct {
	// Name is "linux" or "windows".
	Name string
	// InstallPath is the default folder of the launcher.
	InstallPath string
	// ForbiddenInPaths lists the characters that a service definition cannot carry in a path.
	ForbiddenInPaths string
	// HasModes is false where files have no permission bits, so that any file counts as executable.
	HasModes bool
	// UsesExecve is true where the kernel tells scripts from programs by their first
	// bytes, and limits each argument. Elsewhere a file's suffix says what it is.
	UsesExecve bool
	// KubeletAnswersWith names the flag with which kubelet answers the service manager, if it has to.
	KubeletAnswersWith string

	deleteProgram string
}

// The operating systems that a target can have.
var (
	Linux = OS{
		Name:          "linux",
		InstallPath:   "/usr/local/bin",
		UsesExecve:    true,
		HasModes:      true,
		deleteProgram: "rm",
	}
	Windows = OS{
		Name:               "windows",
		InstallPath:        "/k",
		ForbiddenInPaths:   `"%*?<>|`,
		KubeletAnswersWith: "windows-service",
		deleteProgram:      "Remove-Item",
	}
)

// DeleteCommand returns the command with which a user deletes one of the target's files.
func (t *Target) DeleteCommand(name string) string {
	return t.OS.deleteProgram + " " + quote.Shell(t.Root+name)
}
