package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const ledgerVersion = 1

// Ledger remembers what was there before the first install, so that a removal
// takes away only what we added and restores what we replaced.
type Ledger struct {
	// Manager is "" if nothing is installed.
	Manager string
	entries []ledgerEntry
}

type ledgerEntry struct {
	original resource.Item
	// digest is of the state that we left. It shows whether others have changed the thing since.
	digest string
}

func ledgerPath(t *target.Target) string { return t.Files.Path(t.StateDir, "ledger.json") }

// LoadLedger returns an empty ledger if nothing was installed.
func LoadLedger(t *target.Target) (Ledger, error) {
	file, err := readStored[stored.LedgerV1](t, ledgerPath(t), ledgerVersion)
	if file == nil {
		return Ledger{}, err
	}
	ledger := Ledger{Manager: file.Manager}
	for _, entry := range file.Entries {
		original, err := fromEntry(t, entry.Original)
		if err != nil {
			return Ledger{}, damaged(t, ledgerPath(t), err)
		}
		ledger.entries = append(ledger.entries, ledgerEntry{original, entry.Digest})
	}
	return ledger, nil
}

// File returns the ledger as an item. It holds copies of others' files, so it is secret.
func (l Ledger) File(t *target.Target) resource.File {
	if l.Manager == "" {
		return resource.File{Path: ledgerPath(t), Absent: true, Secret: true}
	}
	file := stored.LedgerV1{Version: ledgerVersion, Manager: l.Manager}
	for _, entry := range l.entries {
		file.Entries = append(file.Entries, stored.LedgerEntryV1{Original: toEntry(entry.original), Digest: entry.digest})
	}
	return resource.File{Path: ledgerPath(t), Content: encode(file), Mode: 0o600, Secret: true}
}

// Originals returns the items that put things back, in the order to apply them.
// For a thing that others have changed since the install, keep decides whether to leave it alone.
func (l Ledger) Originals(t *target.Target, keep func(actual resource.Item) bool) ([]resource.Item, error) {
	var items []resource.Item
	for _, entry := range slices.Backward(l.entries) {
		actual, err := entry.original.Observe(t)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, fmt.Errorf("%s, which %s lists: %w", label(entry.original), ledgerPath(t), err)
		}
		untouched := digest(actual) == entry.digest && !l.isReplaced(t, entry, actual)
		if untouched || identical(actual, entry.original) || !keep(actual) {
			items = append(items, entry.original)
		}
	}
	return items, nil
}

// Record returns the ledger as it will be after the changes, which take a target from before to after.
func (l Ledger) Record(manager string, before, after *target.Target, changes []Change) (Ledger, error) {
	next := Ledger{Manager: manager, entries: l.adoptReplacements(before, changes)}
	for _, change := range changes {
		at := slices.IndexFunc(next.entries, func(e ledgerEntry) bool { return resource.SameThing(e.original, change.Want) })
		if at < 0 {
			at = len(next.entries)
			next.entries = append(next.entries, ledgerEntry{original: change.Before})
		}
		original := next.entries[at].original
		left, err := original.Observe(after)
		if err != nil {
			return next, err
		}
		next.entries[at].digest = digest(left)
		if identical(left, original) {
			next.entries = slices.Delete(next.entries, at, at+1)
		}
	}
	return next, nil
}

// adoptReplacements returns the entries with a new original wherever another tool, such
// as a package's upgrade, has replaced our item and the changes now take it over again.
func (l Ledger) adoptReplacements(t *target.Target, changes []Change) []ledgerEntry {
	entries := slices.Clone(l.entries)
	for i, entry := range entries {
		// Any change may take a service over, because nssm keeps its command in a registry key.
		_, isFile := entry.original.(resource.File)
		isTakenOver := slices.ContainsFunc(changes, func(c Change) bool {
			return !isFile || resource.SameThing(c.Want, entry.original)
		})
		if !isTakenOver {
			continue
		}
		if actual, err := entry.original.Observe(t); err == nil && l.isReplaced(t, entry, actual) {
			entries[i].original = actual
		}
	}
	return entries
}

// IsForeign reports whether an observed item is another tool's own work.
func (l Ledger) IsForeign(t *target.Target, item resource.Item) bool {
	replaceable, ok := item.(resource.Replaceable)
	return ok && replaceable.IsForeign(t, l.ownFiles())
}

func (l Ledger) ownFiles() resource.OwnFiles {
	var own resource.OwnFiles
	for _, entry := range l.entries {
		if file, isFile := entry.original.(resource.File); isFile && strings.Contains(file.Path, version.Program) {
			own = append(own, file.Path)
		}
	}
	return own
}

// isReplaced reports whether another tool has replaced our item. Our files in
// kubeadm's layout look like anyone's, so a file must also have changed.
func (l Ledger) isReplaced(t *target.Target, entry ledgerEntry, actual resource.Item) bool {
	_, isFile := actual.(resource.File)
	return l.IsForeign(t, actual) && (!isFile || digest(actual) != entry.digest)
}

func digest(item resource.Item) string { return fmt.Sprintf("%x", sha256.Sum256(toEntry(item).State)) }
