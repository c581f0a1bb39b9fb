// Package profile describes an image in a small file, against which templates can be judged without the image.
//
// A profile is a sparse file system. Each path in it is present, absent or not collected, and its Target tells the
// engine of every request for something that was not collected.
//
// The types in this file, with those that they hold, are version 1 of a stored format. People commit profiles, so any
// change to them needs a new version, and the old one must still open.
package profile

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Version is that of the format.
const Version = 1

// Profile is the content of a profile file.
type Profile struct {
	// Version comes first in the file, where it also shows what kind of file this is.
	Version int `json:"kubeletsvc_profile"`
	// Checksum covers all the rest. Without it a line that was lost in a merge would read as a file that is absent.
	Checksum string `json:"checksum"`
	System   System `json:"system"`
	// Files is keyed by path, with every link but the last followed.
	Files map[string]*File `json:"files"`
	// Settings has Windows' services, registry keys and rights, under names such as "service kubelet".
	Settings map[string]*Setting `json:"settings"`
}

// System is what holds for the image as a whole.
type System struct {
	OS string `json:"os"`
	// Drive is Windows' system drive, such as "C:".
	Drive      string   `json:"drive,omitempty"`
	SearchPath []string `json:"search_path"`
	// FromBootedGuest means that the files are those after a boot, with its mounts and system extensions.
	FromBootedGuest bool `json:"from_booted_guest,omitempty"`
	FollowsMounts   bool `json:"follows_mounts,omitempty"`
	// ServiceManager is the one that was running a booted guest. The files alone may not tell.
	ServiceManager string             `json:"service_manager,omitempty"`
	BlindSpots     []target.BlindSpot `json:"blind_spots,omitempty"`
	Unchecked      []string           `json:"unchecked,omitempty"`
	// Probe is what a live probe saw, if the files alone do not show that.
	Probe *Probe `json:"probe,omitempty"`
}

// Probe is what real starts of the service showed. The canary's random word is replaced by a fixed one.
type Probe struct {
	// FlagsFile is where the canary was put.
	FlagsFile string `json:"flags_file"`
	Canary    Start  `json:"canary"`
	OfWrapper bool   `json:"of_wrapper,omitempty"`
	// Mangled lists the canary's arguments that did not arrive unchanged.
	Mangled []string `json:"mangled,omitempty"`
	// Own is the start with the guest's own flags file.
	Own *Start `json:"own,omitempty"`
}

// Start is one start of the service.
type Start struct {
	// Argv is nil if kubelet was never run.
	Argv    []string `json:"argv"`
	Failure string   `json:"failure,omitempty"`
}

// Kind says what is at a path.
type Kind string

// The kinds.
const (
	Absent  Kind = "absent"
	Regular Kind = "file"
	Folder  Kind = "folder"
	Link    Kind = "link"
	// Special is a device, a FIFO or a socket.
	Special Kind = "special"
	// Unread is a name in a folder about which nothing more could be learned.
	Unread Kind = "unread"
)

// File is one path.
type File struct {
	Kind Kind `json:"kind"`
	// Mode has the permission bits, in octal. It is left out for a link, and on Windows.
	Mode string `json:"mode,omitempty"`
	// Size is given for a program, and for a file that is too large to read.
	Size   int64  `json:"size,omitempty"`
	Target string `json:"target,omitempty"`
	// Listed means that all of a folder's names are in the profile, so that any other is absent.
	Listed bool `json:"listed,omitempty"`
	// Text is the content, with its secrets masked. Content that is not UTF-8 is in Bytes.
	Text  *string `json:"text,omitempty"`
	Bytes []byte  `json:"base64,omitempty"`
	// Answers is keyed by the name of a tree.Question.
	Answers map[string]string `json:"answers,omitempty"`
}

// Setting is the answer to one question about Windows. At most one field is set, and none if the thing is absent.
type Setting struct {
	Service  *winsys.Service  `json:"service,omitempty"`
	Recovery *winsys.Recovery `json:"recovery,omitempty"`
	Values   winsys.Values    `json:"values,omitzero"`
	Rights   *winsys.ACL      `json:"rights,omitempty"`
	// Unsupported means that the machine has no such kind of setting.
	Unsupported bool `json:"unsupported,omitempty"`
}
