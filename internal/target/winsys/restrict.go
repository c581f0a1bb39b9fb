package winsys

import "slices"

// Scope says how much of a file or folder is kept from those who are no administrators.
// Journals hold these values, so they never change.
type Scope string

// The scopes.
const (
	// Place means that others cannot move or delete a folder, but may add to it.
	Place Scope = "place"
	// Itself means that others cannot change it. What a folder passes on to its children is left alone.
	Itself Scope = ""
	// Files is Itself, and also covers the files that are created in a folder later.
	// No entry can skip those files and still reach the files of a subfolder. So a subfolder
	// whose files must inherit what they did before has to exist before the folder is restricted.
	Files Scope = "files"
	// Tree is Files, and also covers the folders that are created in it later.
	Tree Scope = "tree"
)

// forbidden returns the rights that only administrators may have.
func (s Scope) forbidden() uint32 {
	const replace = deleteSelf | deleteChild | changeRights | takeOwnership
	if s == Place {
		return replace
	}
	return replace | writeData | appendData
}

// children returns the inheritance flags that lead to children within the scope.
func (s Scope) children() uint8 {
	switch s {
	case Files:
		return ObjectInherit
	case Tree:
		return ObjectInherit | ContainerInherit
	default:
		return 0
	}
}

// rights returns the entry's mask, with the generic rights that can write spelled out.
func (e ACE) rights() uint32 {
	rights := e.Mask &^ (genericAll | genericWrite)
	if e.Mask&genericAll != 0 {
		rights |= fileAll
	}
	if e.Mask&genericWrite != 0 {
		rights |= fileWrite
	}
	return rights
}

func (e ACE) letsOthersWrite(scope Scope) bool {
	applies := e.Flags&InheritOnly == 0 || e.Flags&scope.children() != 0
	return applies && !e.Deny && !e.Administrator && e.rights()&scope.forbidden() != 0
}

// Writers lists the principals, other than administrators, that can change something within the scope.
func (a ACL) Writers(scope Scope) []string {
	var writers []string
	if a.Owner != "" {
		writers = append(writers, a.Owner)
	}
	for _, entry := range a.Entries {
		if entry.letsOthersWrite(scope) && !slices.Contains(writers, entry.SID) {
			writers = append(writers, entry.SID)
		}
	}
	return writers
}

// Restricted returns a list with no Writers. Others keep their right to read,
// and children outside the scope inherit what they did before.
func (a ACL) Restricted(scope Scope) ACL {
	restricted := ACL{Protected: true, Seize: a.Owner != ""}
	for _, entry := range a.Entries {
		entry.Flags &^= Inherited
		if entry.letsOthersWrite(scope) {
			restricted.Entries = append(restricted.Entries, entry.split(scope)...)
		} else {
			restricted.Entries = append(restricted.Entries, entry)
		}
	}
	// Administrators may have had their rights only as members of a group such as Everyone.
	for _, full := range AdministratorsOnly().Entries {
		if !restricted.givesFullControl(full.SID, scope) {
			restricted.Entries = append(restricted.Entries, full)
		}
	}
	return restricted
}

// givesFullControl reports whether a principal has all rights to the path itself, and to its children in the scope.
func (a ACL) givesFullControl(sid string, scope Scope) bool {
	var reachesItself bool
	var children uint8
	for _, entry := range a.Entries {
		if entry.SID == sid && !entry.Deny && entry.rights()&fileAll == fileAll {
			reachesItself = reachesItself || entry.Flags&InheritOnly == 0
			children |= entry.Flags
		}
	}
	return reachesItself && children&scope.children() == scope.children()
}

// split turns an entry into its harmless rights within the scope, and all its rights outside it.
func (e ACE) split(scope Scope) []ACE {
	var parts []ACE

	within := e
	within.Mask = e.rights() &^ (scope.forbidden() | writeAttributes)
	if scope.children() == 0 {
		within.Flags = 0
	}
	if within.Mask != 0 {
		parts = append(parts, within)
	}

	outside := e
	outside.Flags = e.Flags&^scope.children() | InheritOnly
	if outside.Flags&(ObjectInherit|ContainerInherit) != 0 {
		parts = append(parts, outside)
	}
	return parts
}
