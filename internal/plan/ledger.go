package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
)

// Ledger remembers what was there before the first install, so that a removal
// takes away only what we added and restores what we replaced.
type Ledger struct {
	Version int           `json:"version"`
	Manager string        `json:"service_manager"`
	Entries []ledgerEntry `json:"entries"`
}

type ledgerEntry struct {
	Original stored `json:"original"`
	// Digest is of the state that we left, and shows whether others changed it since.
	Digest string `json:"digest"`
}

func ledgerPath(g *guest.Guest) string { return g.Files.Path(g.StateDir, "ledger.json") }

// LoadLedger returns an empty ledger if nothing was installed.
func LoadLedger(g *guest.Guest) (Ledger, error) {
	var ledger Ledger
	_, err := readState(g, ledgerPath(g), &ledger, &ledger.Version)
	return ledger, err
}

// Originals returns the items that put things back, in the order to apply them.
// For a thing that others have changed since, keep decides whether to leave it be.
func (l Ledger) Originals(g *guest.Guest, keep func(actual Item) bool) ([]Item, error) {
	var items []Item
	for _, entry := range slices.Backward(l.Entries) {
		actual, err := entry.Original.Observe(g)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
		untouched := digest(actual) == entry.Digest && !entry.isReplaced(g, actual)
		if untouched || identical(actual, entry.Original.Item) || !keep(actual) {
			items = append(items, entry.Original.Item)
		}
	}
	return items, nil
}

// Record returns the ledger for after the changes, which take a guest from before to after.
func (l Ledger) Record(manager string, before, after *guest.Guest, changes []Change) (Ledger, error) {
	next := Ledger{Version: formatVersion, Manager: manager, Entries: slices.Clone(l.Entries)}
	// What others put in place of ours, as a package's upgrade does, is now the thing to restore.
	// A service can be taken over through its settings, without a change of its own.
	for i, entry := range l.Entries {
		_, isFile := entry.Original.Item.(File)
		takenOver := slices.ContainsFunc(changes, func(c Change) bool { return !isFile || SameThing(c.Want, entry.Original) })
		if !takenOver {
			continue
		}
		if actual, err := entry.Original.Observe(before); err == nil && entry.isReplaced(before, actual) {
			next.Entries[i].Original = stored{actual}
		}
	}
	for _, change := range changes {
		at := slices.IndexFunc(next.Entries, func(e ledgerEntry) bool { return SameThing(e.Original, change.Want) })
		if at < 0 {
			at, next.Entries = len(next.Entries), append(next.Entries, ledgerEntry{Original: stored{change.Before}})
		}
		original := next.Entries[at].Original.Item
		left, err := original.Observe(after)
		if err != nil {
			return next, err
		}
		if next.Entries[at].Digest = digest(left); identical(left, original) {
			next.Entries = slices.Delete(next.Entries, at, at+1)
		}
	}
	return next, nil
}

// isReplaced reports whether others have put their own in place of ours. A file
// in kubeadm's layout bears no mark of ours, so there only a change tells.
func (e ledgerEntry) isReplaced(g *guest.Guest, actual Item) bool {
	_, isFile := actual.(File)
	return IsForeign(g, actual) && (!isFile || digest(actual) != e.Digest)
}

// File returns the ledger as an item. It holds copies of others' files, so it is secret.
func (l Ledger) File(g *guest.Guest) File {
	if l.Manager == "" {
		return File{Path: ledgerPath(g), Absent: true, Secret: true}
	}
	return File{Path: ledgerPath(g), Content: encode(l), Mode: 0o600, Secret: true}
}

func digest(item Item) string { return fmt.Sprintf("%x", sha256.Sum256(encode(item))) }
