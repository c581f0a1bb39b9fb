// Package tables says which flags, configuration fields and feature gates each release of kubelet has.
//
// The flags and gates come from real kubelets up to NewestReal, and from Kubernetes' source after that.
package tables

import (
	"slices"
	"sync"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

//go:generate ../../../builder-tests/lab/kubelets.sh
//go:generate go run -C ../../../scripts/tables . ../../internal/kubelet/tables/generated.go

// Span is the name in a row, and the minor releases that the row holds for.
type Span struct {
	Name        string
	First, Last int
}

func (s Span) span() Span { return s }

// Type is the kind of value that a flag or a field takes.
type Type uint8

// The types. Those from IP on belong only to flags.
const (
	Unknown Type = iota
	Bool
	Int32
	Int64
	Level // a number that is not negative
	Float
	Duration
	TimeSpan // a duration, or a number of nanoseconds
	Quantity
	String
	List
	Pairs // key=value,key=value
	Object
	IP
	OnePair      // key=value, in which a comma is ordinary
	Thresholds   // key<value,key<value
	Labels       // like Pairs, but a key may stand alone
	Gates        // key=true,key=false
	Headers      // key:value,key:value
	Taints       // key=value:Effect,key:Effect
	Reservations // 0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi
	Modules      // pattern=level,pattern=level
	Version      // true, false, raw or a version
)

// Flag is one of kubelet's flags.
type Flag struct {
	Span
	Type Type
	// Field is the path of the field that the flag sets, if it sets one.
	Field string
	// OS is "linux" or "windows" if the flag exists only there.
	OS string
}

// Field is a field of the KubeletConfiguration. In its dotted path, "[]" is any item of a list, and "*" any key.
type Field struct {
	Span
	Type Type
	// ZeroCounts is false where kubelet reads 0, false or "" in its main file as "use the default".
	ZeroCounts bool
	// Default is the default on Linux, spelt as a flag's value.
	Default string
}

// Stage says which of the gates AllAlpha and AllBeta switches a gate.
type Stage uint8

// The stages. A settled gate is stable or deprecated.
const (
	Settled Stage = iota
	Alpha
	Beta
)

// Gate is a feature gate.
type Gate struct {
	Span
	Stage   Stage
	Default bool
	// Locked means that kubelet refuses any value but the default.
	Locked bool
	// Needs lists the gates that must be on while this one is, with spaces between them.
	Needs string
}

// gateHistory is a gate over all the releases in which it has the same Needs.
type gateHistory struct {
	Span
	// states has a letter for each release: a for alpha, b for beta, s for settled, and l for settled and locked.
	// It is a capital if the gate is on by default.
	states string
	needs  string
}

func gates() (rows []Gate) {
	for _, history := range gateHistories {
		for i, state := range history.states {
			if i > 0 && history.states[i-1] == history.states[i] {
				rows[len(rows)-1].Last++
				continue
			}
			letter := unicode.ToLower(state)
			span := Span{history.Name, history.First + i, history.First + i}
			stage := map[rune]Stage{'a': Alpha, 'b': Beta}[letter]
			rows = append(rows, Gate{span, stage, letter != state, letter == 'l', history.needs})
		}
	}
	return rows
}

// Cipher is a TLS cipher suite.
type Cipher struct{ Span }

type row interface{ span() Span }

// Table is a list of rows, sorted by name and then by release.
type Table[Row row] struct {
	// Rows must not be changed.
	Rows   []Row
	byName map[string][]Row
	// In returns all the rows of one release. They must not be changed.
	In func(minor int) []Row
}

func index[Row row](rows []Row) *Table[Row] {
	table := &Table[Row]{Rows: rows, byName: make(map[string][]Row, len(rows))}
	for i, r := range rows {
		name := r.span().Name
		table.byName[name] = rows[i-len(table.byName[name]) : i+1]
	}
	table.In = lazy.Memo(func(minor int) []Row {
		return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !r.span().covers(minor) })
	})
	return table
}

// Each table is prepared at its first use, which the launcher never makes.
var (
	Flags        = sync.OnceValue(func() *Table[Flag] { return index(flags) })
	Fields       = sync.OnceValue(func() *Table[Field] { return index(fields) })
	FeatureGates = sync.OnceValue(func() *Table[Gate] { return index(gates()) })
	Ciphers      = sync.OnceValue(func() *Table[Cipher] { return index(ciphers) })
)

// Find returns the row of a name in one release. A release outside the tables counts as the nearest one inside.
func (t *Table[Row]) Find(name string, minor int) (found Row, ok bool) {
	for _, candidate := range t.byName[name] {
		if candidate.span().covers(minor) {
			return candidate, true
		}
	}
	return found, false
}

// Latest returns the row of a name in the last release that has it.
func (t *Table[Row]) Latest(name string) (found Row, ok bool) {
	rows := t.byName[name]
	if len(rows) == 0 {
		return found, false
	}
	return rows[len(rows)-1], true
}

// Names returns all the names of one release.
func (t *Table[Row]) Names(minor int) []string {
	var names []string
	for _, r := range t.In(minor) {
		names = append(names, r.span().Name)
	}
	return names
}

// AddedIn returns the first release that has a name. It returns 0 if the name is unknown or older than the tables.
func (t *Table[Row]) AddedIn(name string) int {
	rows := t.byName[name]
	if len(rows) == 0 || rows[0].span().First <= Oldest {
		return 0
	}
	return rows[0].span().First
}

// RemovedIn returns the release from which a name is gone for good, or 0.
func (t *Table[Row]) RemovedIn(name string) int {
	latest, ok := t.Latest(name)
	if !ok || latest.span().Last == Newest {
		return 0
	}
	return latest.span().Last + 1
}

func (s Span) covers(minor int) bool {
	nearest := min(max(minor, Oldest), Newest)
	return s.First <= nearest && nearest <= s.Last
}
