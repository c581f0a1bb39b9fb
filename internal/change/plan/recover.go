package plan

import (
	"context"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Recover undoes what a killed run left, as far as that destroys no newer work.
// It returns nothing if there was no such run, and otherwise findings that say what it did.
func Recover(ctx context.Context, w *target.Writable) ([]finding.Finding, error) {
	j, err := loadJournal(w)
	if err != nil {
		return nil, err
	}
	at := pos.Origin{File: JournalPath(w.Target)}
	if !j.onDisk {
		// The kill may have come just before the journal was written, or just after its removal.
		w.Write.Tidy(at.File)
		_ = resource.RemoveIfEmpty(w, w.StateDir)
		return nil, nil
	}

	outcome := finding.RunInterrupted.At(at, "An earlier run was interrupted, and what it changed has now been undone.").
		Possible().Fixf("Nothing more is needed.")
	joinedSince := w.Joined() && !j.joined
	if joinedSince && j.dropLastingSteps() {
		outcome = finding.RunInterrupted.At(at, "An earlier run was interrupted, and this node has joined since. "+
			"The node may depend on what that run changed, so it was kept.").
			Possible().Fixf("Run the same command again to finish its work.")
	}
	j.spareEdits()
	j.BeCautious(0, joinedSince)
	if err := j.Rollback(ctx); err != nil {
		return j.Notes, err
	}
	return append(j.Notes, outcome), nil
}

// Keep commits the journal that an earlier run left open on purpose.
func Keep(w *target.Writable) error {
	j, err := loadJournal(w)
	if err != nil {
		return err
	}
	return j.Commit()
}

func loadJournal(w *target.Writable) (*Journal, error) {
	path := JournalPath(w.Target)
	file, err := readStored[stored.JournalV2](w.Target, path, journalVersion)
	if file == nil {
		return NewJournal(w), err
	}
	file.Upgrade()
	j := &Journal{w: w, joined: file.Joined, onDisk: true, madeForJournal: file.Prune}
	for _, undo := range file.Undo {
		item, err := fromEntry(w.Target, undo.Entry)
		if err != nil {
			return nil, damaged(w.Target, path, err)
		}
		j.steps = append(j.steps, step{undo: item, temporary: undo.Temporary, applied: undo.Applied})
	}
	return j, nil
}

// dropLastingSteps leaves only the temporary steps to undo, and reports whether there were others.
func (j *Journal) dropLastingSteps() bool {
	count := len(j.steps)
	j.steps = slices.DeleteFunc(j.steps, func(s step) bool { return !s.temporary })
	return len(j.steps) < count
}

// BeCautious prepares the steps after a mark for a target that others have worked on.
func (j *Journal) BeCautious(mark int, joinedSince bool) {
	for i := mark; i < len(j.steps); i++ {
		if cautious, ok := j.steps[i].undo.(Cautious); ok {
			j.steps[i].undo = cautious.Cautiously(joinedSince)
		}
	}
	j.steps = slices.DeleteFunc(j.steps, func(s step) bool { return s.undo == nil })
}

// spareEdits keeps the undoing away from things that were changed after the kill.
func (j *Journal) spareEdits() {
	var kept []step
	for i, s := range j.steps {
		actual, isEdited := j.findEdit(s)
		if isEdited && s.applied != "" {
			j.Notes = append(j.Notes, finding.FileKept.At(pos.Origin{File: actual.Name()},
				"This %s was changed after a run was interrupted, so it was left as it is.", actual.Kind()).
				Fixf("Check whether it still holds a change of that run's which you do not want."))
			continue
		}
		kept = append(kept, s)
		if isEdited {
			kept = append(kept, j.copyPossibleEdit(actual, j.steps[i+1:])...)
		}
	}
	j.steps = kept
}

// findEdit reports whether a step's thing is in a state that the journal does not account for.
func (j *Journal) findEdit(s step) (actual resource.Item, isEdited bool) {
	if s.temporary && s.applied == "" || fingerprint(s.undo) == "" {
		return nil, false
	}
	actual, err := s.undo.Observe(j.w.Target)
	if err != nil {
		return nil, false // Applying the step meets the same error, and reports it.
	}
	current := fingerprint(actual)
	return actual, !slices.ContainsFunc(j.steps, func(other step) bool {
		return resource.SameThing(other.undo, s.undo) && (current == other.applied || current == fingerprint(other.undo))
	})
}

// copyPossibleEdit serves journals of version 1, which do not say what their run wrote.
// It keeps a copy of a file that was written after that run.
func (j *Journal) copyPossibleEdit(actual resource.Item, later []step) []step {
	file, isFile := actual.(resource.File)
	if !isFile || file.Absent || file.Link != "" || j.wasWrittenByRun(file.Path, later) {
		return nil
	}
	aside := file.SetAside(j.w.Target)
	j.Notes = append(j.Notes, finding.FileKept.At(pos.Origin{File: file.Path},
		"This file may have been edited after a run was interrupted, so a copy is kept as %s.", aside.Path).
		Fixf("Carry over the changes that are still needed, and delete the copy."))
	return []step{{undo: aside}}
}

// wasWrittenByRun goes by the files' times. A run wrote its files straight after the journal,
// in the order of its steps.
func (j *Journal) wasWrittenByRun(name string, later []step) bool {
	const longestRun = 3 * time.Second
	writtenAt := func(name string) time.Time {
		info, _ := j.w.Files.Lstat(name) // What is not there was never written.
		return info.ModTime
	}
	began := writtenAt(JournalPath(j.w.Target))
	written := writtenAt(name)
	isOutOfOrder := slices.ContainsFunc(later, func(s step) bool {
		_, isFile := s.undo.(resource.File)
		next := writtenAt(s.undo.Name())
		return isFile && !next.Before(began) && next.Before(written)
	})
	return written.Sub(began) < longestRun && !isOutOfOrder
}

func fingerprint(item resource.Item) string {
	if editable, ok := item.(resource.Editable); ok {
		return editable.Fingerprint()
	}
	return ""
}
