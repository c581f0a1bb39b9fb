package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// A backup is made in memory, so it has limits. Both are far above what a node has before it joins.
const (
	maxBackupSize  = 256 << 20
	maxBackupFiles = 20_000
)

// backup is a copy of some files and folders, kept as a tar file in the state folder.
type backup struct {
	// paths may hold patterns, and paths that do not exist.
	paths   []string
	skipped []string
	// namedByHooks holds the words of the hooks, by which their changes are told from others'.
	namedByHooks map[string]bool
	madeAt       time.Time
	// mounts are the file systems above and below the paths when the copy was made.
	mounts []mountEntry
	// foundChanges is set once a restore has had something to undo.
	foundChanges bool
}

// backupStep makes the backup, or with restore undoes every difference from it.
type backupStep struct {
	*backup
	restore bool
	// cautious is set when the differences may be somebody's newer work.
	cautious    bool
	joinedSince bool
}

func init() {
	save := func(s backupStep) stored.BackupV1 { return stored.BackupV1{Paths: s.paths, Skipped: s.skipped} }
	load := func(s stored.BackupV1) (backupStep, error) {
		return backupStep{backup: &backup{paths: s.Paths, skipped: s.Skipped}, restore: true, cautious: true}, nil
	}
	plan.Register(save, load, target.Linux, target.Windows)
}

func (backupStep) Kind() string     { return stored.BackupKind }
func (backupStep) Name() string     { return "of kubelet's files" }
func (backupStep) Describe() string { return "backup" }

func (s backupStep) Observe(*target.Target) (plan.Item, error) {
	return backupStep{backup: s.backup, restore: true}, nil
}

func (s backupStep) Cautiously(joinedSince bool) plan.Item {
	s.cautious = true
	s.joinedSince = joinedSince
	return s
}

func archivePath(t *target.Target) string { return t.Files.Path(t.StateDir, "probe-backup.tar") }

func (s backupStep) Apply(_ context.Context, w *target.Writable) error {
	if !s.restore {
		return s.save(w)
	}
	archive, err := w.Files.ReadUpTo(archivePath(w.Target), 2*maxBackupSize)
	if tree.IsAbsent(err) {
		w.Write.Tidy(archivePath(w.Target))
		return nil // The backup was never finished, or has been restored already.
	} else if err != nil {
		return err
	}
	before, err := unpack(archive)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", archivePath(w.Target), err)
	}
	if s.cautious {
		return s.reportDifferences(w, before)
	}
	rescued, err := s.restoreAll(w, before)
	if err == nil {
		err = w.Write.Remove(archivePath(w.Target))
	}
	if err == nil && rescued != nil {
		return plan.Note{Finding: *rescued}
	}
	return err
}

func (b *backup) save(w *target.Writable) error {
	files, err := b.list(w.Target)
	if linked := linkedFiles(w.Target, files); len(linked) > 0 {
		b.paths = append(b.paths, linked...)
		files, err = b.list(w.Target)
	}
	if err != nil {
		return Unsafe(fmt.Sprintf("kubelet's files cannot be backed up: %v", err))
	}
	b.madeAt = time.Now()
	b.mounts = b.relatedMounts(w.Target)
	var size int64
	for name, file := range files {
		if !file.Mode.IsRegular() {
			continue
		}
		size += file.Size
		if size > maxBackupSize {
			return Unsafe(fmt.Sprintf("kubelet's folders hold more than the %d MiB that a probe backs up", maxBackupSize>>20))
		}
		if file.content, err = w.Files.ReadUpTo(name, maxBackupSize); err != nil {
			return Unsafe(fmt.Sprintf("kubelet's files cannot be backed up: %v", err))
		}
	}
	archive, err := pack(files)
	if err != nil {
		return err
	}
	return w.Write.WriteFile(archivePath(w.Target), archive, 0o600)
}

// linkedFiles returns the small files that links among the listed files lead to, since a hook can write through a link.
func linkedFiles(t *target.Target, files listing) []string {
	var linked []string
	for name, file := range files {
		if file.Link == "" {
			continue
		}
		resolved, _ := t.Files.Resolve(name)
		info, err := t.Files.Lstat(resolved)
		isSmallFile := err == nil && info.Mode.IsRegular() && info.Size <= tree.MaxTextSize
		// Logs and the resolver's file are rewritten by others at any time.
		isBusy := t.Files.IsWithin(resolved, "/var/log") || t.Files.Base(resolved) == "resolv.conf"
		if isSmallFile && !isBusy && !isKernelPath(t.Files, resolved) {
			linked = append(linked, resolved)
		}
	}
	return linked
}

// list describes what is at and below the paths now, without the files' content.
func (b *backup) list(t *target.Target) (listing, error) {
	pending := slices.Clone(b.paths)
	for _, pattern := range b.paths {
		if strings.ContainsAny(pattern, "*?[") && strings.HasPrefix(pattern, "/") {
			matches, _ := t.Files.Glob(pattern) // A folder that cannot be listed has no matches for the service either.
			pending = append(pending, matches...)
		}
	}
	mounts := mountTable(t)
	files := listing{}
	for ; len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		isSkipped := slices.ContainsFunc(b.skipped, func(skipped string) bool { return t.Files.IsWithin(name, skipped) })
		if isSkipped || files[name] != nil {
			continue
		}
		// If a hook has put a link in a folder's place, the files behind that link are not the folder's.
		if resolved, _ := t.Files.ResolveParent(name); !t.Files.Equal(resolved, name) {
			continue
		}
		info, err := t.Files.Lstat(name)
		if err != nil {
			continue // It is absent, or its name is one that no file can have.
		}
		files[name] = &savedFile{Info: info}
		if len(files) > maxBackupFiles {
			return nil, fmt.Errorf("there are over %d of them", maxBackupFiles)
		}
		if !info.Mode.IsDir() {
			continue
		}
		entries, err := t.Files.ReadDir(name)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			// A file system below kubelet's folder is a pod's volume, which others may be writing to.
			child := t.Files.Path(name, entry.Name)
			if !slices.ContainsFunc(mounts, func(mount mountEntry) bool { return mount.point == child }) {
				pending = append(pending, child)
			}
		}
	}
	return files, nil
}

// restoreAll undoes every difference. It returns a finding if it had to keep a copy of something.
func (b *backup) restoreAll(w *target.Writable, before listing) (*finding.Finding, error) {
	if !slices.Equal(b.relatedMounts(w.Target), b.mounts) {
		return nil, errors.New("the file systems that hold them are no longer the same; mount them as they were")
	}
	now, err := b.list(w.Target)
	if err != nil {
		return nil, err
	}
	rescued, err := b.rescue(w, before, now)
	if err != nil {
		return nil, err
	}
	var failures []error
	// In reverse order, what is in a folder comes before the folder.
	for _, name := range slices.Backward(now.names()) {
		if old := before[name]; old == nil || !old.isSameKind(now[name].Info) {
			b.foundChanges = true
			failures = append(failures, w.Write.RemoveSpecial(name))
		}
	}
	for _, name := range before.names() {
		if !before[name].matches(w.Target, name) {
			b.foundChanges = true
			failures = append(failures, before[name].restore(w, name))
		}
	}
	return rescued, errors.Join(failures...)
}

// reportDifferences changes no file, because a later run cannot tell a hook's work from a person's.
func (s backupStep) reportDifferences(w *target.Writable, before listing) error {
	now, err := s.list(w.Target)
	if err != nil || s.joinedSince {
		return w.Write.Remove(archivePath(w.Target)) // Since the join, these files are the node's.
	}
	changed := map[string]bool{}
	for name := range now {
		if before[name] == nil {
			changed[name] = true
		}
	}
	hasLostContent := false
	for name, old := range before {
		if !old.matches(w.Target, name) {
			changed[name] = true
			hasLostContent = true
		}
	}
	if len(changed) == 0 {
		return w.Write.Remove(archivePath(w.Target))
	}

	names := slices.Sorted(maps.Keys(changed))
	fault := finding.FileKept.At(pos.Origin{File: names[0]},
		"These changed during or after an interrupted probe, and were left as they are: %s.", text.Some(names)).
		Fixf("Undo any change that a hook of the service made, since it may suit only this machine.")
	if !hasLostContent {
		err = w.Write.Remove(archivePath(w.Target))
	} else {
		kept := freeArchivePath(w.Target, "before-probe")
		fault.Fix = fault.Fix.Then("The earlier files are in the tar file %s.", kept)
		err = w.Write.Rename(archivePath(w.Target), kept)
	}
	if err != nil {
		return err
	}
	return plan.Note{Finding: fault}
}

// listing maps paths to files, folders and links.
type listing map[string]*savedFile

// names returns the paths with each folder before what is in it.
func (l listing) names() []string { return slices.Sorted(maps.Keys(l)) }

type savedFile struct {
	tree.Info
	content []byte
}

func (f *savedFile) isSameKind(other tree.Info) bool {
	return f.Mode.Type() == other.Mode.Type() || f.IsSpecial() && other.IsSpecial()
}

func (f *savedFile) hasSameContent(t *target.Target, name string) bool {
	content, err := t.Files.ReadUpTo(name, int64(len(f.content)))
	return err == nil && bytes.Equal(content, f.content)
}

// matches ignores the times of folders and links, which our own substitutes change.
func (f *savedFile) matches(t *target.Target, name string) bool {
	if f.IsSpecial() {
		return true // A socket or device cannot be made again, so it is left to its owner.
	}
	now, err := t.Files.Lstat(name)
	if err != nil || now.Mode != f.Mode || now.UID != f.UID || now.GID != f.GID || now.Link != f.Link {
		return false
	}
	return !f.Mode.IsRegular() || now.ModTime.Equal(f.ModTime) && f.hasSameContent(t, name)
}

func (f *savedFile) restore(w *target.Writable, name string) error {
	err := w.Write.MkdirAll(w.Files.Dir(name))
	switch {
	case err != nil:
	case f.Mode.IsDir():
		err = w.Write.MkdirAll(name)
	case f.Link != "":
		err = w.Write.Symlink(f.Link, name)
	case !f.hasSameContent(w.Target, name):
		// The file may hold a key, so it is private until it has its own mode again.
		err = w.Write.WriteFile(name, f.content, 0o600)
	}
	if err != nil {
		return err
	}
	return w.Write.SetAttributes(name, f.Info)
}
