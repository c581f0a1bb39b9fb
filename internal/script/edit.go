package script

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// computedLine matches a text of which whole lines are not known. In any other, only some values are.
var computedLine = lazy.Regexp(`(?m)^\s*(` + ComputedPattern + `)+\s*$`)

// A resolver decides whether a change goes through a link, or replaces it.
type resolver func(name string) (string, error)

// edit applies a change if it is certain, and reports it otherwise.
func (m *Machine) edit(name string, resolve resolver, after string, apply func(string) error) {
	if !m.isNamed(name) {
		m.editUnnamed(name)
		return
	}
	path, err := resolve(name)
	isCollected := !errors.Is(err, tree.ErrNotCollected)
	if !isCollected {
		path, err = m.Files.Path(name), nil
	}
	if err != nil {
		m.failures++
	}
	if err != nil || strings.HasPrefix(path, "/dev/") || !m.spend(len(after)) {
		return
	}
	edit := Edit{At: m.At, What: m.what(), Path: path, After: after, IsCertain: !m.Unsure, Needs: m.missed}
	if strings.HasSuffix(m.Files.Dir(path), "bin") {
		m.regain(path)
	}
	edit.Before = m.contentOf(path)
	hasComputedLine := IsComputed(after) && computedLine().MatchString(after)
	edit.Applied = isCollected && !m.Unsure && !m.isHook && !hasComputedLine
	switch {
	case !edit.Applied && path == SwapsFile && after != "":
		// To turn swap on puts nothing right.
		m.needMissed()
	case !edit.Applied:
		m.MayChange(subjectOf(path))
		m.MaySupply(subjectOf(path))
		m.Unsettle(path)
	case apply(path) != nil:
		m.failures++
		return
	default:
		// What earlier commands may have done to the file no longer matters.
		delete(m.unsettled, m.key(path))
		for i := range m.Unknowns {
			m.Unknowns[i].Changes = slices.DeleteFunc(m.Unknowns[i].Changes, func(changed finding.Subject) bool {
				return changed == subjectOf(path)
			})
		}
	}
	m.Edits = append(m.Edits, edit)
}

// kubeletsFolder matches the folders in which a new file may bear on kubelet's start.
var kubeletsFolder = lazy.Regexp(`(?i)kube|systemd|\\k$|` +
	`^/etc(/default|/sysconfig|/(conf|init)\.d|/containerd|/crio.*)?$`)

// editUnnamed reports a change to a path such as /etc/ssl/$NAME.
func (m *Machine) editUnnamed(name string) {
	if !m.Files.IsAbs(name) || !IsComputed(name) {
		m.Unreadable()
		m.needMissed()
		return
	}
	folder := m.knownFolder(name)
	m.MaySupply(finding.File(folder))
	if kubeletsFolder().MatchString(folder) {
		m.needMissed()
	}
	// Commands start in /, and leave their downloads there.
	if m.Files.IsWindows() || m.Files.Dir(name) == "/" {
		return
	}
	matches, _ := m.Files.Glob(computed().ReplaceAllString(name, "*"))
	for _, match := range matches {
		if !m.isFolder(match) && m.spend(fileCost) {
			m.Put(match, Computed)
		}
	}
}

// knownFolder returns the innermost folder that certainly holds a path. If that is the root it returns the path, which
// covers no real file.
func (m *Machine) knownFolder(name string) string {
	folder := name
	for IsComputed(folder) && m.Files.IsAbs(folder) {
		folder = m.Files.Dir(folder)
	}
	switch {
	case !m.Files.IsAbs(folder):
		return ""
	case m.Files.Equal(folder, m.Files.Dir(folder)):
		return name
	}
	return folder
}

func subjectOf(path string) finding.Subject {
	if path == SwapsFile {
		return finding.Swap
	}
	if name, isSysctl := strings.CutPrefix(path, SysctlFolder); isSysctl {
		return finding.Setting(strings.ReplaceAll(name, "/", "."))
	}
	return finding.File(path)
}
