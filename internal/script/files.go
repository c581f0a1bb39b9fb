package script

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// The kernel's settings are files in the overlay, as they are on a machine.
const (
	// SwapsFile is empty once swap has been turned off, and lists a device once one has been turned on.
	SwapsFile = "/proc/swaps"
	// SysctlFolder has a file for each sysctl that a command has set.
	SysctlFolder = "/proc/sys/"
)

// Kernel returns the content of those of the kernel's files that commands have set.
func (m *Machine) Kernel() map[string]string {
	files := map[string]string{}
	for _, edit := range m.Edits {
		if edit.Applied && subjectOf(edit.Path).Kind == finding.SettingKind && m.Files.Exists(edit.Path) {
			files[edit.Path] = edit.After
		}
	}
	return files
}

// filledAtBoot lists the folders whose content an image does not show.
var filledAtBoot = []string{"/dev", "/proc", "/run", "/sys", "/var/lib/cloud"}

// Unsettle says that a file's content is not what the overlay shows, as when it comes from a Secret.
func (m *Machine) Unsettle(name string) { m.unsettled[m.key(name)] = true }

func (m *Machine) key(name string) string {
	resolved, _ := m.Files.Resolve(name)
	return m.folded(cmp.Or(resolved, m.Files.Path(name)))
}

func (m *Machine) folded(path string) string {
	if m.Files.IsWindows() {
		return strings.ToLower(path)
	}
	return path
}

// isNamed reports whether we know which file a path means. Following one takes longer the deeper it is.
func (m *Machine) isNamed(name string) bool {
	depth := strings.Count(name, "/") + strings.Count(name, `\`)
	return m.spend(fileCost+len(name)*depth*depth) && m.Files.IsAbs(name) && (!IsComputed(name) || m.Files.Exists(name))
}

// IsSettled reports whether the overlay shows what is at a path, if anything is.
func (m *Machine) IsSettled(name string) bool {
	if !m.isNamed(name) {
		return false
	}
	for key := m.key(name); !m.unsettled[key]; {
		parent := m.folded(m.Files.Dir(key))
		if parent == key {
			return true
		}
		key = parent
	}
	return false
}

// Has reports whether a path exists by now.
func (m *Machine) Has(name string) Answer {
	if !m.IsSettled(name) {
		return Maybe
	}
	_, err := m.Files.Stat(name)
	switch {
	case err == nil:
		return Yes
	case !tree.IsAbsent(err) || m.mayHaveAnyFile || m.mayBeFolder[m.key(name)] || m.isFilledAtBoot(name):
		return Maybe
	case slices.ContainsFunc(m.filled, func(folder string) bool { return m.Files.IsWithin(name, folder) }):
		return Maybe
	}
	return No
}

// Test is Has for a condition, whose outcome then depends on the file.
func (m *Machine) Test(name string) Answer {
	_, err := m.Files.Stat(name)
	if errors.Is(err, tree.ErrNotCollected) && m.IsSettled(name) && !m.isFilledAtBoot(name) {
		m.missed = name
	}
	return m.Has(name)
}

func (m *Machine) isFilledAtBoot(name string) bool {
	return slices.ContainsFunc(filledAtBoot, func(folder string) bool { return m.Files.IsWithin(m.key(name), folder) })
}

// Read returns a file's text. It is Computed for a file that is absent, unsettled, large or binary.
func (m *Machine) Read(name string) string {
	if m.isHook {
		return Computed
	}
	if m.emptied != "" && m.Files.Same(name, m.emptied) {
		return ""
	}
	return m.readScript(name)
}

func (m *Machine) readScript(name string) string {
	const largest = 256 << 10
	content, err := m.Files.ReadUpTo(name, largest)
	// A pattern such as *.sh stays computed if the profile does not list its folder.
	isImages := func() bool { return m.IsSettled(name) || IsComputed(name) && isScriptName(m.Files.Base(name)) }
	if errors.Is(err, tree.ErrNotCollected) && isImages() && !m.isFilledAtBoot(name) {
		m.missed = name
		if m.isLocalScript(name) {
			m.NotInProfile = append(m.NotInProfile, name)
		}
	}
	// Windows PowerShell runs a script in UTF-16, and its own > writes one.
	if err == nil && text.IsUTF16(content) && strings.HasSuffix(strings.ToLower(name), ".ps1") {
		var decoded string
		decoded, err = text.Decode(content)
		content = []byte(decoded)
	}
	if err != nil || !m.IsSettled(name) || !m.spend(len(content)) || slices.Contains(content, 0) {
		return Computed
	}
	if m.NotCollected != nil && !m.isHook && bytes.Contains(content, []byte(profile.Withheld)) {
		m.masked = name
	}
	return string(content)
}

// Searched prepares a text that is compared or searched for. A word that a profile withholds may be any word, so the
// outcome then depends on the file that it comes from.
func (m *Machine) Searched(text string) string {
	if m.masked == "" || !strings.Contains(text, profile.Withheld) {
		return text
	}
	m.missed = m.masked
	return strings.ReplaceAll(text, profile.Withheld, Computed)
}

func (m *Machine) allSearched(texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, m.Searched(text))
	}
	return all
}

// Put writes a file, through any link.
func (m *Machine) Put(name, content string) { m.put(name, content, m.modeOf(name)) }

// Append adds to a file.
func (m *Machine) Append(name, content string) { m.Put(name, m.contentOf(name)+content) }

// contentOf is Read, except that a file which the overlay lacks is empty.
func (m *Machine) contentOf(name string) string {
	if !m.Files.Exists(name) && m.IsSettled(name) {
		return ""
	}
	content := m.Read(name)
	if content == Computed {
		content += "\n"
	}
	return content
}

func (m *Machine) modeOf(name string) fs.FileMode {
	if info, err := m.Files.Stat(name); err == nil {
		return info.Mode.Perm()
	}
	return 0o644
}

func (m *Machine) put(name, content string, mode fs.FileMode) {
	m.create(name, m.Files.Resolve, content, func(path string) error {
		return m.Write.WriteFile(path, []byte(content), mode)
	})
}

// create is edit for a change that needs the folder to exist, and cannot replace one.
func (m *Machine) create(name string, resolve resolver, after string, apply func(string) error) {
	if m.NotCollected != nil && m.isNamed(name) {
		m.Write.MakeRoom(name)
	}
	path, _ := resolve(name)
	folder := m.Files.Dir(cmp.Or(path, name))
	info, _ := m.Files.Lstat(cmp.Or(path, name))
	// A folder that holds a part of an image may lack /etc/default, which every system has.
	if info.Mode.IsDir() || m.Has(folder) == No && !m.isNearRoot(folder) {
		m.failures++
		return
	}
	m.edit(name, resolve, after, func(path string) error {
		if err := m.makeFolders(folder); err != nil {
			return err
		}
		return apply(path)
	})
}

func (m *Machine) makeFolders(name string) error {
	if err := m.Write.MkdirAll(name); err != nil || m.isFolder(name) {
		return err
	}
	return fs.ErrExist
}

// Mkdir makes a folder and its missing ancestors.
func (m *Machine) Mkdir(name string) {
	if m.NotCollected != nil && m.isNamed(name) {
		m.Write.AssumeFolder(name)
	}
	switch {
	case m.isFolder(name):
	case !m.isNamed(name):
		m.MaySupply(finding.File(m.knownFolder(name)))
	case m.Unsure || m.isHook:
		// A whole path would stand for all below it too, and a new folder is empty.
		missing, _ := m.Files.MissingDirs(name)
		for _, folder := range missing {
			m.MaySupply(finding.File(m.Files.Base(folder)))
			m.mayBeFolder[m.key(folder)] = true
		}
		m.mayBeFolder[m.key(name)] = true
	default:
		m.edit(name, m.Files.Resolve, "", m.makeFolders)
	}
}

// Remove deletes a file or a link, or a folder with all that is in it.
func (m *Machine) Remove(name string) {
	m.edit(name, m.Files.ResolveParent, "", m.Write.Remove)
}

// Copy copies a file, or a folder with all that is in it, to the path that it will have.
func (m *Machine) Copy(from, to string) {
	if !m.isFolder(from) || !m.IsSettled(from) {
		m.put(to, m.Read(from), m.modeOf(from)|m.modeOf(to))
		return
	}
	if m.Files.IsWithin(m.key(to), m.key(from)) || m.Has(m.Files.Dir(to)) == No {
		m.failures++
		return
	}
	m.Mkdir(to)
	for _, child := range m.Children(from) {
		m.Copy(child, m.Files.Path(to, m.Files.Base(child)))
	}
}

// Link makes a symbolic link.
func (m *Machine) Link(destination, name string) {
	m.create(name, m.Files.ResolveParent, "", func(path string) error { return m.Write.Symlink(destination, path) })
}

// Children lists a folder. One computed name stands for those that a profile does not list.
func (m *Machine) Children(folder string) []string {
	entries, err := m.Files.ReadDir(folder)
	if errors.Is(err, tree.ErrNotCollected) && !IsComputed(folder) && !m.isFilledAtBoot(folder) {
		m.missed = folder
		return []string{m.Files.Path(folder, Computed)}
	}
	var names []string
	for _, entry := range entries {
		if m.spend(fileCost) {
			names = append(names, m.Files.Path(folder, entry.Name))
		}
	}
	return names
}

func (m *Machine) isFolder(name string) bool {
	info, err := m.Files.Stat(name)
	return err == nil && info.Mode.IsDir()
}

func (m *Machine) isNearRoot(name string) bool {
	top := m.Files.Dir(m.Files.Dir(name))
	return m.Files.Equal(top, m.Files.Dir(top))
}
