package winsys

import (
	"fmt"
	"strings"
)

// ACL is a file's or folder's access control list.
type ACL struct {
	// Protected means that the list does not inherit its parent's entries.
	Protected bool  `json:"protected,omitempty"`
	Entries   []ACE `json:"entries,omitempty"`
	// Owner is set only if the owner is no administrator. An owner can always change the list.
	Owner string `json:"owner,omitempty"`
	// Seize makes Administrators the owner when the list is set. That cannot be undone.
	Seize bool `json:"-"`
}

// ACE grants or denies rights to one principal.
type ACE struct {
	Deny  bool   `json:"deny,omitempty"`
	Flags uint8  `json:"flags,omitempty"`
	Mask  uint32 `json:"mask"`
	SID   string `json:"sid"`
	// Administrator marks a principal that can already control the machine.
	Administrator bool `json:"administrator,omitempty"`
}

// ACE flags.
const (
	ObjectInherit    = 0x01
	ContainerInherit = 0x02
	InheritOnly      = 0x08
	Inherited        = 0x10
)

// Access rights, as Windows numbers them.
const (
	writeData       = 0x2 // In a folder, this adds a file.
	appendData      = 0x4 // In a folder, this adds a folder.
	deleteChild     = 0x40
	writeAttributes = 0x10 | 0x100
	deleteSelf      = 0x10000
	changeRights    = 0x40000
	takeOwnership   = 0x80000
	genericAll      = 0x10000000
	genericWrite    = 0x40000000
	fileAll         = 0x1F01FF
	fileWrite       = 0x120116
)

// AdministratorsOnly gives everything to SYSTEM and Administrators, and nothing to others.
func AdministratorsOnly() ACL {
	const inherit = ObjectInherit | ContainerInherit
	return ACL{Protected: true, Entries: []ACE{
		{Flags: inherit, Mask: genericAll, SID: "S-1-5-18", Administrator: true},
		{Flags: inherit, Mask: genericAll, SID: "S-1-5-32-544", Administrator: true},
	}}
}

// SDDL writes the list in Windows' own notation.
func (a ACL) SDDL() string {
	var out strings.Builder
	if a.Seize {
		out.WriteString("O:BA")
	}
	out.WriteString("D:")
	if a.Protected {
		out.WriteString("P")
	}
	for _, entry := range a.Entries {
		kind := "A"
		if entry.Deny {
			kind = "D"
		}
		flags := ""
		for bit, code := range []string{"OI", "CI", "NP", "IO", "ID"} {
			if entry.Flags&(1<<bit) != 0 {
				flags += code
			}
		}
		fmt.Fprintf(&out, "(%s;%s;%#x;;;%s)", kind, flags, entry.Mask, entry.SID)
	}
	return out.String()
}
