package stored

import (
	"encoding/json"
	"strings"
)

// JournalV2 is journal.json. Version 1 lacks Joined, Temporary and Applied, by which a later run recognises newer work.
type JournalV2 struct {
	Version int `json:"version"`
	// Joined reports whether the node had joined a cluster when the run began.
	Joined bool `json:"joined,omitempty"`
	// Undo is applied from last to first.
	Undo []UndoV2 `json:"undo"`
	// Prune lists the folders that were made to hold the journal.
	Prune []string `json:"prune,omitempty"`
}

// UndoV2 is the state to bring back for one step.
type UndoV2 struct {
	Entry
	// Temporary marks a step that was never meant to last, such as a probe's.
	Temporary bool `json:"temporary,omitempty"`
	// Applied is the fingerprint of the state that the step brings about, if it is known.
	Applied string `json:"applied,omitempty"`
}

// Upgrade works out which steps were temporary, if the journal was read from version 1.
func (j *JournalV2) Upgrade() {
	if j.Version < 2 {
		for i, undo := range j.Undo {
			j.Undo[i].Temporary = wasTemporaryInV1(undo.Entry)
		}
	}
}

// wasTemporaryInV1 knows a probe's steps by their kinds, and by the folder that it worked in.
func wasTemporaryInV1(entry Entry) bool {
	var state struct{ Path string }
	_ = json.Unmarshal(entry.State, &state) // A state with no path is judged by its kind alone.
	return entry.Kind == SwapKind || entry.Kind == MountKind || entry.Kind == ServiceStateKind ||
		strings.HasPrefix(state.Path, "/run/kubeletsvc-probe") || strings.Contains(state.Path, `\kubeletsvc\probe`)
}
