package probe

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// clockSlack allows for file systems that keep times coarsely.
const clockSlack = 2 * time.Second

// rescue keeps a copy of what was moved in, or was written by somebody other than a hook, before that is undone.
// It returns a finding that says so, or nil if there are no such files.
func (b *backup) rescue(w *target.Writable, before, now listing) (*finding.Finding, error) {
	linked := b.linkedFromHooksPaths(w.Target, before)
	isHooksWork := func(name string) bool { return linked[name] || b.isNamedByHooks(w.Target, name) }
	rescued := listing{}
	for name, file := range now {
		isUnchanged := before[name] != nil && before[name].matches(w.Target, name)
		isLog := strings.HasSuffix(name, ".log")
		// A file that is new here and yet older than the probe has been moved in from elsewhere.
		wasMovedIn := file.ModTime.Before(b.madeAt.Add(-clockSlack))
		if !file.Mode.IsRegular() || isUnchanged || isLog || isHooksWork(name) && !wasMovedIn {
			continue
		}
		content, err := w.Files.ReadUpTo(name, maxBackupSize)
		if err != nil {
			return nil, err
		}
		if !before.holds(content) && !bytes.Contains(content, []byte(target.ProbeMark)) {
			rescued[name] = &savedFile{Info: file.Info, content: content}
		}
	}
	if len(rescued) == 0 {
		return nil, nil
	}
	archive, err := pack(rescued)
	if err != nil {
		return nil, err
	}
	kept := freeArchivePath(w.Target, "undone-by-probe")
	names := rescued.names()
	fault := finding.FileKept.At(pos.Origin{File: names[0]},
		"The probe put kubelet's files back as they were, which undid what was moved or written meanwhile: %s.",
		text.Some(names)).
		Fixf("Copy what you need from the tar file %s, and delete it. Use verify_method = static to avoid this.", kept)
	return &fault, w.Write.WriteFile(kept, archive, 0o600)
}

// linkedFromHooksPaths returns the files that a hook reaches through a link.
func (b *backup) linkedFromHooksPaths(t *target.Target, files listing) map[string]bool {
	linked := map[string]bool{}
	for name, file := range files {
		if file.Link != "" && b.isNamedByHooks(t, name) {
			resolved, _ := t.Files.Resolve(name) // A broken link leads to no file.
			linked[resolved] = true
		}
	}
	return linked
}

// isNamedByHooks reports whether a hook names a file, or a folder that holds it.
func (b *backup) isNamedByHooks(t *target.Target, name string) bool {
	for path := name; path != t.Files.Dir(path); path = t.Files.Dir(path) {
		if b.namedByHooks[path] {
			return true
		}
	}
	return b.namedByHooks[t.Files.Base(name)]
}

// holds reports whether one of the files has this content.
func (l listing) holds(content []byte) bool {
	for _, file := range l {
		if bytes.Equal(file.content, content) {
			return true
		}
	}
	return false
}

// freeArchivePath returns an unused name for a tar file that is kept for the user.
func freeArchivePath(t *target.Target, name string) string {
	path := t.Files.Path(t.StateDir, name+".tar")
	for n := 2; t.Files.Exists(path); n++ {
		path = t.Files.Path(t.StateDir, fmt.Sprintf("%s-%d.tar", name, n))
	}
	return path
}
