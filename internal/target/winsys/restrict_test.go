package winsys

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRestricted(t *testing.T) {
	const inherit, modify = ObjectInherit | ContainerInherit, 0x1301bf
	system := AdministratorsOnly().SDDL()
	for _, c := range []struct {
		name  string
		entry ACE
		scope Scope
		// want is what becomes of the entry, or "" if it is harmless.
		want string
	}{
		{"reading", ACE{Flags: inherit, Mask: 0x1200a9}, Tree, ""},
		{"a denial", ACE{Deny: true, Mask: modify}, Tree, ""},
		{"adding to a parent folder", ACE{Mask: writeData | appendData}, Place, ""},
		{"children only, of the folder itself", ACE{Flags: inherit | InheritOnly, Mask: modify}, Itself, ""},
		{"subfolders only, of files", ACE{Flags: ContainerInherit | InheritOnly, Mask: modify}, Files, ""},
		{"a file", ACE{Flags: Inherited, Mask: modify}, Itself, "(A;;0x1200a9;;;AU)"},
		{"a parent folder", ACE{Flags: inherit, Mask: modify}, Place, "(A;;0x1200af;;;AU)(A;OICIIO;0x1301bf;;;AU)"},
		{
			"later files", ACE{Flags: inherit | InheritOnly, Mask: modify}, Files,
			"(A;OICIIO;0x1200a9;;;AU)(A;CIIO;0x1301bf;;;AU)",
		},
		{"a whole tree", ACE{Flags: inherit, Mask: modify}, Tree, "(A;OICI;0x1200a9;;;AU)"},
		{"generic rights", ACE{Flags: inherit, Mask: genericAll}, Tree, "(A;OICI;0x1200a9;;;AU)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.entry.SID = "AU"
			acl := ACL{Entries: append(AdministratorsOnly().Entries, c.entry)}
			if c.want == "" {
				assert.Empty(t, acl.Writers(c.scope))
				return
			}
			assert.Equal(t, []string{"AU"}, acl.Writers(c.scope))
			assert.Equal(t, system+c.want, acl.Restricted(c.scope).SDDL())
			assert.Empty(t, acl.Restricted(c.scope).Writers(c.scope))
		})
	}
}

func TestRestrictingNeverLocksAdministratorsOut(t *testing.T) {
	everyone := ACL{Entries: []ACE{{Mask: fileAll, SID: "WD"}}}
	assert.Subset(t, everyone.Restricted(Itself).Entries, AdministratorsOnly().Entries)
}

func TestSystemAndAdministratorsEachEndWithFullControl(t *testing.T) {
	const inherit = ObjectInherit | ContainerInherit
	both := AdministratorsOnly().Entries
	system := both[0].SID
	for name, c := range map[string]struct {
		entry ACE
		added []ACE
	}{
		"CREATOR OWNER":           {ACE{Flags: inherit | InheritOnly, Mask: genericAll, SID: "S-1-3-0"}, both},
		"SYSTEM only reads":       {ACE{Flags: inherit, Mask: 0x1200a9, SID: system}, both},
		"SYSTEM only in children": {ACE{Flags: inherit | InheritOnly, Mask: fileAll, SID: system}, both},
		"SYSTEM not in children":  {ACE{Mask: fileAll, SID: system}, both},
		"SYSTEM has all it needs": {ACE{Flags: inherit, Mask: fileAll, SID: system}, both[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			c.entry.Administrator = true
			acl := ACL{Entries: []ACE{{Flags: inherit, Mask: fileAll, SID: "WD"}, c.entry}}
			assert.Equal(t, c.added, acl.Restricted(Tree).Entries[2:])
		})
	}
}
