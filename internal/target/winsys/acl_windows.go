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

// trustedPrincipals lists those who control the machine anyway. That includes this user, if an administrator.
func trustedPrincipals() []string {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil || !IsAdministrator() {
		return administrators
	}
	return append(slices.Clone(administrators), user.User.Sid.String())
}

func (Native) ACL(path string) (ACL, error) {
	const parts = windows.DACL_SECURITY_INFORMATION | windows.OWNER_SECURITY_INFORMATION
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts)
	if err != nil {
		return ACL{}, &fs.PathError{Op: "read the rights of", Path: path, Err: err}
	}
	list, _, err := descriptor.DACL()
	if list == nil || errors.Is(err, windows.ERROR_OBJECT_NOT_FOUND) {
		// An object with no list at all lets everyone do everything.
		return ACL{Entries: append(AdministratorsOnly().Entries, ACE{Mask: genericAll, SID: everyone})}, nil
	}
	control, _, err := descriptor.Control()
	if err != nil {
		return ACL{}, err
	}
	trusted := trustedPrincipals()
	acl := ACL{Protected: control&windows.SE_DACL_PROTECTED != 0}
	if owner, _, err := descriptor.Owner(); err == nil && owner != nil && !slices.Contains(trusted, owner.String()) {
		acl.Owner = owner.String()
	}
	for i := range uint32(list.AceCount) {
		entry, err := readEntry(list, i)
		if err != nil {
			return ACL{}, err
		}
		entry.Administrator = slices.Contains(trusted, entry.SID)
		acl.Entries = append(acl.Entries, entry)
	}
	return acl, nil
}

func readEntry(list *windows.ACL, index uint32) (ACE, error) {
	var entry *windows.ACCESS_ALLOWED_ACE
	if err := windows.GetAce(list, index, &entry); err != nil {
		return ACE{}, err
	}
	// The other types carry conditions, which would be lost if we wrote the list back.
	if entry.Header.AceType > windows.ACCESS_DENIED_ACE_TYPE {
		return ACE{}, errors.ErrUnsupported
	}
	return ACE{
		Deny:  entry.Header.AceType == windows.ACCESS_DENIED_ACE_TYPE,
		Flags: entry.Header.AceFlags,
		Mask:  uint32(entry.Mask),
		SID:   (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String(),
	}, nil
}

// SetACL avoids SetNamedSecurityInfo, which would also rewrite every pod volume below the folder.
func (Native) SetACL(path string, acl ACL) error {
	descriptor, err := windows.SecurityDescriptorFromString(acl.SDDL())
	if err != nil {
		return err
	}
	var access uint32 = windows.WRITE_DAC | windows.READ_CONTROL
	var parts windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION
	if acl.Seize {
		access |= windows.WRITE_OWNER
		parts |= windows.OWNER_SECURITY_INFORMATION
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	// Without backup semantics, CreateFile cannot open a folder.
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(path), access, shareAll, nil,
		windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return &fs.PathError{Op: "change the rights of", Path: path, Err: err}
	}
	defer windows.CloseHandle(handle)
	return windows.SetKernelObjectSecurity(handle, parts, descriptor)
}
