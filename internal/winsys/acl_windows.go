package winsys

import (
	"errors"
	"io/fs"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

const everyone = "S-1-1-0"

// SYSTEM, Administrators, the creator-owner placeholder and TrustedInstaller.
var administrators = []string{"S-1-5-18", "S-1-5-32-544", "S-1-3-0",
	"S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"}

// IsAdministrator reports whether this process holds administrators' rights now.
func IsAdministrator() bool {
	sid, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return false
	}
	member, err := windows.Token(0).IsMember(sid)
	return err == nil && member
}

func (Native) ACL(path string) (ACL, error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return ACL{}, &fs.PathError{Op: "read the rights of", Path: path, Err: err}
	}
	list, _, err := descriptor.DACL()
	if list == nil || errors.Is(err, windows.ERROR_OBJECT_NOT_FOUND) {
		// No list at all lets everyone do everything.
		return ACL{Entries: append(AdministratorsOnly().Entries, ACE{Mask: genericAll, SID: everyone})}, nil
	}
	control, _, err := descriptor.Control()
	if err != nil {
		return ACL{}, err
	}
	trusted := administrators
	if user, err := windows.GetCurrentProcessToken().GetTokenUser(); err == nil && IsAdministrator() {
		trusted = append(slices.Clone(trusted), user.User.Sid.String())
	}
	acl := ACL{Protected: control&windows.SE_DACL_PROTECTED != 0}
	if owner, _, err := descriptor.Owner(); err == nil && owner != nil && !slices.Contains(trusted, owner.String()) {
		acl.Owner = owner.String()
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			return ACL{}, err
		}
		// Rewriting a list with conditional entries would lose their conditions.
		if entry.Header.AceType > windows.ACCESS_DENIED_ACE_TYPE {
			return ACL{}, errors.ErrUnsupported
		}
		sid := (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String()
		acl.Entries = append(acl.Entries, ACE{
			Deny: entry.Header.AceType == windows.ACCESS_DENIED_ACE_TYPE, Flags: entry.Header.AceFlags,
			Mask: uint32(entry.Mask), SID: sid, Administrator: slices.Contains(trusted, sid),
		})
	}
	return acl, nil
}

// SetACL avoids SetNamedSecurityInfo, which walks every pod volume below the folder.
func (Native) SetACL(path string, acl ACL) error {
	descriptor, err := windows.SecurityDescriptorFromString(acl.SDDL())
	if err != nil {
		return err
	}
	access, parts := uint32(windows.WRITE_DAC|windows.READ_CONTROL), windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION)
	if acl.Seize {
		access, parts = access|windows.WRITE_OWNER, parts|windows.OWNER_SECURITY_INFORMATION
	}
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(path), access,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return &fs.PathError{Op: "change the rights of", Path: path, Err: err}
	}
	defer windows.CloseHandle(handle)
	return windows.SetKernelObjectSecurity(handle, parts, descriptor)
}
