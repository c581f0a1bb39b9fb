package stored

import "io/fs"

// The kinds of entry that only a journal has.
const (
	SwapKind         = "swapped file"
	MountKind        = "recorder mount"
	HookMountsKind   = "mounts by hooks"
	BackupKind       = "backup"
	ServiceStateKind = "service state"
)

// FileV1 is a regular file, a link, or the absence of both.
type FileV1 struct {
	Path    string      `json:"path"`
	Absent  bool        `json:"absent,omitempty"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Link    string      `json:"link,omitempty"`
	Secret  bool        `json:"secret,omitempty"`
}

// FolderV1 is a folder or its absence.
type FolderV1 struct {
	Path   string      `json:"path"`
	Absent bool        `json:"absent,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
}

// SwapV1 brings back a file that a probe moved aside.
type SwapV1 struct {
	Path    string `json:"path"`
	Restore bool   `json:"restore,omitempty"`
	Existed bool   `json:"existed,omitempty"`
	Scratch bool   `json:"scratch,omitempty"`
	Mount   string `json:"mount,omitempty"`
}

// MountV1 takes the recorder off a path.
type MountV1 struct {
	Path   string `json:"path"`
	Source string `json:"source,omitempty"`
}

// BackupV1 compares files and folders with the archive that a probe made of them.
type BackupV1 struct {
	Paths   []string `json:"paths"`
	Skipped []string `json:"skipped,omitempty"`
}

// ServiceStateV1 starts or stops a service.
type ServiceStateV1 struct {
	Manager string `json:"manager"`
	Service string `json:"service"`
	Running bool   `json:"running"`
}
