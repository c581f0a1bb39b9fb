package stored

import (
	"encoding/json"
	"strings"
)

// JournalV1 is journal.json in version 1.
type JournalV1 struct {
	Version int      `json:"version"`
	Undo    []Entry  `json:"undo"`
	Prune   []string `json:"prune,omitempty"`
}

// JournalV2 is journal.json. It adds what a later run needs to recognise newer work.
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

// Upgrade returns the journal in version 2.
func (old JournalV1) Upgrade() JournalV2 {
	journal := JournalV2{Version: 2, Prune: old.Prune}
	for _, entry := range old.Undo {
		journal.Undo = append(journal.Undo, UndoV2{Entry: entry, Temporary: wasTemporaryInV1(entry)})
	}
	return journal
}

// wasTemporaryInV1 knows a probe's steps by their kinds, and by the folder that it worked in.
func wasTemporaryInV1(entry Entry) bool {
	var state struct{ Path string }
	_ = json.Unmarshal(entry.State, &state) // A state with no path is judged by its kind alone.
	return entry.Kind == SwapKind || entry.Kind == MountKind || entry.Kind == ServiceStateKind ||
		strings.HasPrefix(state.Path, "/run/kubeletsvc-probe") || strings.Contains(state.Path, `\kubeletsvc\probe`)
}
