package winsys

import (
	"fmt"
	"slices"
	"strings"
)

// ACL is a file's or folder's access control list.
type ACL struct {
	Protected bool  `json:"protected"` // from inheriting its parent's entries
	Entries   []ACE `json:"entries"`
	// Owner is set if it is no administrator. An owner can always change the list.
	Owner string `json:"owner,omitempty"`
	// Seize makes Administrators the owner, for good.
	Seize bool `json:"seize,omitempty"`
}

// ACE grants or denies rights to one principal.
type ACE struct {
	Deny  bool   `json:"deny,omitempty"`
	Flags uint8  `json:"flags"`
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

const (
	genericAll     = 0x10000000
	genericWrite   = 0x40000000
	readAndExecute = 0x1200A9
	// Write or add a file, append or add a folder, delete a child, delete, change rights, take ownership.
	writeRights = 0x2 | 0x4 | 0x40 | 0x10000 | 0x40000 | 0x80000 | genericAll | genericWrite
)

func (e ACE) letsOthersWrite() bool {
	return !e.Deny && !e.Administrator && e.Flags&InheritOnly == 0 && e.Mask&writeRights != 0
}

// AdministratorsOnly gives everything to SYSTEM and Administrators, and nothing to others.
func AdministratorsOnly() ACL {
	const inherit = ObjectInherit | ContainerInherit
	return ACL{Protected: true, Entries: []ACE{
		{Flags: inherit, Mask: genericAll, SID: "S-1-5-18", Administrator: true},
		{Flags: inherit, Mask: genericAll, SID: "S-1-5-32-544", Administrator: true},
	}}
}

// Writers lists the principals, other than administrators, that can change the object.
func (a ACL) Writers() []string {
	writers := strings.Fields(a.Owner)
	for _, entry := range a.Entries {
		if entry.letsOthersWrite() && !slices.Contains(writers, entry.SID) {
			writers = append(writers, entry.SID)
		}
	}
	return writers
}

// Restricted takes write rights on the object itself from all but
// administrators. What children inherit stays as it was.
func (a ACL) Restricted() ACL {
	restricted := ACL{Protected: true, Seize: a.Owner != ""}
	for _, entry := range a.Entries {
		entry.Flags &^= Inherited
		if entry.letsOthersWrite() {
			own := ACE{SID: entry.SID, Mask: entry.Mask &^ writeRights}
			if entry.Mask&genericAll != 0 {
				own.Mask |= readAndExecute
			}
			if own.Mask != 0 {
				restricted.Entries = append(restricted.Entries, own)
			}
			if entry.Flags&(ObjectInherit|ContainerInherit) == 0 {
				continue
			}
			entry.Flags |= InheritOnly
		}
		restricted.Entries = append(restricted.Entries, entry)
	}
	return restricted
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
		kind, flags := "A", ""
		if entry.Deny {
			kind = "D"
		}
		for bit, code := range []string{"OI", "CI", "NP", "IO", "ID"} {
			if entry.Flags&(1<<bit) != 0 {
				flags += code
			}
		}
		fmt.Fprintf(&out, "(%s;%s;%#x;;;%s)", kind, flags, entry.Mask, entry.SID)
	}
	return out.String()
}
