package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// formatVersion is that of the journal and of the ledger.
const formatVersion = 1

// Journal makes changes undoable by writing down their undoing first. While
// its file exists a run is under way, or was killed.
type Journal struct {
	g       *guest.Guest
	content journalFile
	onDisk  bool
	// unwanted lists folders to remove on commit, which may hold the journal until then.
	unwanted []string
}

type journalFile struct {
	Version int `json:"version"`
	// Undo is applied last to first.
	Undo []stored `json:"undo"`
	// Prune lists the folders that were made to hold the journal.
	Prune []string `json:"prune,omitempty"`
}

// JournalPath is where a guest's journal is.
func JournalPath(g *guest.Guest) string { return g.Files.Path(g.StateDir, "journal.json") }

// NewJournal starts a journal. It touches nothing until there is something to undo.
func NewJournal(g *guest.Guest) *Journal {
	return &Journal{g: g, content: journalFile{Version: formatVersion}}
}

// Recover undoes what a killed run left, and reports whether there was one.
func Recover(g *guest.Guest) (bool, error) {
	j := NewJournal(g)
	found, err := readState(g, JournalPath(g), &j.content, &j.content.Version)
	if err != nil {
		return false, err
	}
	if j.onDisk = found; !found && g.Files.Exists(g.StateDir) {
		// The kill may have come just before the journal was written, or just after its removal.
		g.Files.Tidy(JournalPath(g))
		_ = Dir{Path: g.StateDir, Absent: true}.Apply(g)
	}
	return found, j.Rollback()
}

func readState(g *guest.Guest, path string, into any, version *int) (found bool, err error) {
	data, err := g.Files.ReadUpTo(path, 4*tree.MaxProgramSize)
	if tree.IsAbsent(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	err = json.Unmarshal(data, into)
	switch {
	case *version > formatVersion:
		return false, fmt.Errorf("%s is from a newer kubeletsvc (format %d); use that release or a later one", path, *version)
	case err != nil:
		return false, fmt.Errorf("%s is damaged (%w); put back a good copy, or delete it to give up what it would restore", path, err)
	}
	return true, nil
}

// Apply makes the changes, in order.
func (j *Journal) Apply(changes ...Change) error {
	undo := make([]Item, len(changes))
	for i, change := range changes {
		undo[i] = change.Before
		if dir, ok := change.Want.(Dir); ok && dir.Absent {
			j.unwanted = slices.Insert(j.unwanted, 0, dir.Path)
		}
	}
	if err := j.Defer(undo...); err != nil {
		return err
	}
	for _, change := range changes {
		err := fault.Point()
		if err == nil {
			err = change.Want.Apply(j.g)
		}
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("%s: %w", label(change.Want), withRemedy(err))
		}
	}
	return nil
}

// Ensure applies items as they stand, without a rehearsal.
func (j *Journal) Ensure(items ...Item) error {
	changes := make([]Change, len(items))
	for i, want := range items {
		before, err := want.Observe(j.g)
		if err != nil {
			return fmt.Errorf("%s: %w", label(want), err)
		}
		changes[i] = Change{before, want}
	}
	return j.Apply(changes...)
}

// Defer adds items to apply when the journal is unwound.
func (j *Journal) Defer(undo ...Item) error {
	if len(undo) == 0 {
		return nil
	}
	for _, item := range undo {
		j.content.Undo = append(j.content.Undo, stored{item})
	}
	return j.save()
}

func (j *Journal) save() error {
	missing, err := j.g.Files.MissingDirs(j.g.StateDir)
	j.content.Prune = append(j.content.Prune, missing...)
	if err == nil {
		err = j.g.Files.MkdirAll(j.g.StateDir)
	}
	if err == nil {
		err = j.g.Files.WriteFile(JournalPath(j.g), encode(j.content), 0o600)
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", withRemedy(err))
	}
	j.onDisk = true
	return nil
}

// Mark names the present state, for UnwindTo.
func (j *Journal) Mark() int { return len(j.content.Undo) }

// UnwindTo undoes all that came after a mark. If a step fails it does the rest,
// keeps the journal for the next run, and names each leftover.
func (j *Journal) UnwindTo(mark int) error {
	var leftovers []string
	for _, undo := range slices.Backward(j.content.Undo[mark:]) {
		err := fault.Point()
		if err == nil {
			err = undo.Apply(j.g)
		}
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			leftovers = append(leftovers, fmt.Sprintf("  %s: %v", label(undo), withRemedy(err)))
		}
	}
	if len(leftovers) > 0 {
		return fmt.Errorf("could not put everything back; the next run of kubeletsvc tries again. Left over:\n%s", strings.Join(leftovers, "\n"))
	}
	if j.content.Undo = j.content.Undo[:mark]; mark > 0 {
		return j.save()
	}
	return nil
}

// Rollback undoes everything and ends the journal.
func (j *Journal) Rollback() error {
	if j.unwanted = nil; !j.onDisk {
		j.content.Undo = nil // Nothing was applied.
	}
	if err := j.UnwindTo(0); err != nil {
		return err
	}
	return j.Commit()
}

// Commit keeps the changes and ends the journal.
func (j *Journal) Commit() error {
	if j.onDisk {
		err := fault.Point()
		if err == nil {
			err = j.g.Files.Remove(JournalPath(j.g))
		}
		if err != nil {
			return fmt.Errorf("removing the journal: %w", err)
		}
	}
	for _, dir := range slices.Backward(slices.Concat(j.content.Prune, j.unwanted)) {
		_ = Dir{Path: dir, Absent: true}.Apply(j.g) // An empty folder does no harm.
	}
	*j = *NewJournal(j.g)
	return nil
}

func withRemedy(err error) error {
	switch {
	case errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w; remount it writable, or point install_path or unit_directory at a writable folder", err)
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("%w; free some space and run again", err)
	}
	return err
}
