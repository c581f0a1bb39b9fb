// Package stored declares the journal and the ledger as they lie in an image.
//
// Every later release must open what a release has stored, so a released type
// never changes. That includes the order of its fields, because the ledger holds
// digests of their encoding. A change takes a new type with a new version number.
package stored

import "encoding/json"

// Entry is one state of one thing. Kind says which type State holds.
type Entry struct {
	Kind  string          `json:"kind"`
	State json.RawMessage `json:"state"`
}

// LedgerV1 is ledger.json.
type LedgerV1 struct {
	Version int             `json:"version"`
	Manager string          `json:"service_manager"`
	Entries []LedgerEntryV1 `json:"entries"`
}

// LedgerEntryV1 is what was there before an install, and a digest of what the install left.
type LedgerEntryV1 struct {
	Original Entry  `json:"original"`
	Digest   string `json:"digest"`
}
