package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const journalVersion = 2

// Journal makes changes undoable, by writing down how to undo each one before
// making it. While its file exists, a run is under way or was killed.
type Journal struct {
	// Notes collects what undo steps have to tell the user.
	Notes []finding.Finding

	w      *target.Writable
	steps  []step
	joined bool
	onDisk bool
	// madeForJournal lists the folders that were made to hold the journal.
	madeForJournal []string
	// unwanted lists folders to remove on commit. They may hold the journal until then.
	unwanted []string
}

type step struct {
	undo      resource.Item
	temporary bool
	// applied is the fingerprint of the state that the step brings about.
	applied string
}

// Cautious is an undo step that must take more care when others may have worked
// on the target since the step was recorded.
type Cautious interface {
	// Cautiously returns the step to take instead, or nil for none.
	Cautiously(joinedSince bool) resource.Item
}

// Note is an error from an undo step that has done all that it safely can. The
// journal passes the finding on to the user, and does not try the step again.
type Note struct{ finding.Finding }

func (n Note) Error() string { return n.Rule.Title }

// JournalPath is where a target's journal is.
func JournalPath(t *target.Target) string { return t.Files.Path(t.StateDir, "journal.json") }

// NewJournal starts a journal. It touches nothing until there is something to undo.
func NewJournal(w *target.Writable) *Journal { return &Journal{w: w, joined: w.Joined()} }

// Apply makes changes that are meant to last, in order.
func (j *Journal) Apply(ctx context.Context, changes ...Change) error {
	var steps []step
	var items []resource.Item
	for _, change := range changes {
		steps = append(steps, step{undo: change.Before, applied: fingerprint(change.Want)})
		items = append(items, change.Want)
		if dir, isDir := change.Want.(resource.Dir); isDir && dir.Absent {
			j.unwanted = slices.Insert(j.unwanted, 0, dir.Path)
		}
	}
	return j.recordAndDo(ctx, steps, items)
}

// ApplyTemporarily makes changes that the caller will unwind.
func (j *Journal) ApplyTemporarily(ctx context.Context, items ...resource.Item) error {
	var steps []step
	for _, want := range items {
		before, err := want.Observe(j.w.Target)
		if err != nil {
			return fmt.Errorf("%s: %w", label(want), err)
		}
		temporary := step{undo: before, temporary: true}
		// A temporary file is ours whatever it holds, but somebody may edit a service while its settings are swapped.
		if _, isFile := want.(resource.File); !isFile {
			temporary.applied = fingerprint(want)
		}
		steps = append(steps, temporary)
	}
	return j.recordAndDo(ctx, steps, items)
}

// recordAndDo applies the items once the steps that undo them are on disk.
func (j *Journal) recordAndDo(ctx context.Context, steps []step, items []resource.Item) error {
	j.steps = append(j.steps, steps...)
	if err := j.save(); err != nil {
		return err
	}
	for _, want := range items {
		if err := j.do(ctx, want); err != nil {
			return err
		}
	}
	return nil
}

// Defer adds items to apply, from last to first, when the journal is unwound.
func (j *Journal) Defer(undo ...resource.Item) error {
	if len(undo) == 0 {
		return nil
	}
	for _, item := range undo {
		j.steps = append(j.steps, step{undo: item, temporary: true})
	}
	return j.save()
}

func (j *Journal) do(ctx context.Context, item resource.Item) error {
	err := context.Cause(ctx)
	if err == nil {
		err = faultinject.Point()
	}
	if err == nil {
		err = item.Apply(ctx, j.w)
	}
	var note Note
	switch {
	case errors.As(err, &note):
		j.Notes = append(j.Notes, note.Finding)
	case err != nil && !errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("%s: %w", label(item), withRemedy(err))
	}
	return nil
}

func (j *Journal) save() error {
	if len(j.steps) == 0 {
		return nil
	}
	missing, err := j.w.Files.MissingDirs(j.w.StateDir)
	j.madeForJournal = append(j.madeForJournal, missing...)
	if err == nil {
		err = j.w.Write.MkdirAll(j.w.StateDir)
	}
	if err == nil {
		err = j.w.Write.WriteFile(JournalPath(j.w.Target), encode(j.stored()), 0o600)
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", withRemedy(err))
	}
	j.onDisk = true
	return nil
}

func (j *Journal) stored() stored.JournalV2 {
	file := stored.JournalV2{Version: journalVersion, Joined: j.joined, Prune: j.madeForJournal}
	for _, s := range j.steps {
		file.Undo = append(file.Undo, stored.UndoV2{Entry: toEntry(s.undo), Temporary: s.temporary, Applied: s.applied})
	}
	return file
}

// Mark names the present state, for UnwindTo.
func (j *Journal) Mark() int { return len(j.steps) }

// UnwindTo undoes all that came after a mark, even if ctx has been cancelled. If a
// step fails it does the rest, keeps the journal for the next run, and names each leftover.
func (j *Journal) UnwindTo(ctx context.Context, mark int) error {
	ctx = context.WithoutCancel(ctx)
	var leftovers []string
	for _, s := range slices.Backward(j.steps[mark:]) {
		if err := j.do(ctx, s.undo); err != nil {
			leftovers = append(leftovers, "  "+err.Error())
		}
	}
	if len(leftovers) > 0 {
		return fmt.Errorf("could not put everything back; the next run of kubeletsvc tries again. Left over:\n%s\n"+
			"To leave things as they are instead, run: %s",
			strings.Join(leftovers, "\n"), j.w.DeleteCommand(JournalPath(j.w.Target)))
	}
	j.steps = j.steps[:mark]
	return j.save()
}

// Rollback undoes everything and ends the journal.
func (j *Journal) Rollback(ctx context.Context) error {
	j.unwanted = nil
	if !j.onDisk {
		j.steps = nil // No change is made before the journal is on disk.
	}
	if err := j.UnwindTo(ctx, 0); err != nil {
		return err
	}
	return j.Commit()
}

// Commit keeps the changes and ends the journal.
func (j *Journal) Commit() error {
	if j.onDisk {
		err := faultinject.Point()
		if err == nil {
			err = j.w.Write.Remove(JournalPath(j.w.Target))
		}
		if err != nil {
			return fmt.Errorf("removing the journal: %w", err)
		}
	}
	for _, dir := range slices.Backward(slices.Concat(j.madeForJournal, j.unwanted)) {
		_ = resource.RemoveIfEmpty(j.w, dir) // An empty folder that stays does no harm.
	}
	*j = Journal{Notes: j.Notes, w: j.w, joined: j.w.Joined()}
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
