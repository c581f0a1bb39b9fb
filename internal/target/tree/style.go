package tree

import (
	"io/fs"
	"path"
	"strings"
)

// Style is a guest's way of writing paths. It does not depend on the machine
// that runs the code, so a Linux host can reason about a Windows guest.
type Style struct {
	// Drive is the system drive, such as "C:". It is empty for Linux.
	Drive string
}

// IsWindows reports whether paths have drives and backslashes.
func (s Style) IsWindows() bool { return s.Drive != "" }

// Path cleans and joins its parts. On Windows, /a/b becomes C:\a\b.
func (s Style) Path(parts ...string) string {
	joined := s.slashed(strings.Join(parts, "/"))
	if !s.IsWindows() {
		return joined
	}
	if strings.HasPrefix(joined, "/") {
		joined = s.Drive + joined
	}
	if len(joined) == 2 && hasDrive(joined) {
		joined += "/"
	}
	return strings.ReplaceAll(joined, "/", `\`)
}

// Dir returns all but the last element.
func (s Style) Dir(name string) string {
	slashed := s.slashed(name)
	if s.IsWindows() && len(slashed) == 2 && hasDrive(slashed) {
		return s.Path(slashed)
	}
	return s.Path(path.Dir(slashed))
}

// Base returns the last element.
func (s Style) Base(name string) string { return path.Base(s.slashed(name)) }

// IsAbs reports whether name starts at the top of a file system.
func (s Style) IsAbs(name string) bool {
	if s.IsWindows() && hasDrive(name) {
		name = name[2:]
	}
	return strings.HasPrefix(s.slashed(name), "/")
}

// Equal reports whether two names spell the same path.
func (s Style) Equal(a, b string) bool { return s.Key(a) == s.Key(b) }

// IsWithin reports whether name is the folder, or is somewhere below it.
func (s Style) IsWithin(name, folder string) bool {
	prefix := strings.TrimSuffix(s.slashed(s.Key(folder)), "/") + "/"
	return s.IsAbs(folder) && strings.HasPrefix(s.slashed(s.Key(name))+"/", prefix)
}

// Program returns a program's name without its folder, and on Windows in lower
// case and without ".exe".
func (s Style) Program(name string) string {
	if !s.IsWindows() {
		return s.Base(name)
	}
	return strings.TrimSuffix(strings.ToLower(s.Base(name)), ".exe")
}

// Executable returns the file name of a program.
func (s Style) Executable(program string) string {
	if s.IsWindows() {
		return program + ".exe"
	}
	return program
}

func (s Style) slashed(name string) string {
	if s.IsWindows() {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	return path.Clean(name)
}

// storedMode hides the permission bits that Windows does not keep.
func (s Style) storedMode(mode fs.FileMode) fs.FileMode {
	if s.IsWindows() {
		return mode.Type() | 0o755
	}
	return mode
}

// Key is the same for every spelling of one path.
func (s Style) Key(name string) string {
	if s.IsWindows() {
		return strings.ToLower(s.Path(name))
	}
	return path.Clean(name)
}

// resolvedKey is Key for a path that Resolve gave. That is clean already, and most lookups are of such paths.
func (s Style) resolvedKey(resolved string) string {
	if s.IsWindows() {
		return s.Key(resolved)
	}
	return resolved
}

// SameName compares two clean names when no Style is at hand. A name that begins
// with a drive is a Windows path, so it is compared without regard to case.
func SameName(a, b string) bool { return a == b || hasDrive(a) && strings.EqualFold(a, b) }

func hasDrive(name string) bool { return len(name) >= 2 && name[1] == ':' }
