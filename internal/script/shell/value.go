package shell

import (
	"sort"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Value is text that remembers where each stretch of it was written.
type Value struct {
	text  string
	marks []mark
	// unknown means that only the booted machine has the real text. Until then, text holds the script's own words.
	unknown bool
	outline outline
}

// mark gives the origin of a Value's text from one offset up to the next mark.
type mark struct {
	offset int
	origin pos.Origin
}

// markCost is about the size of a mark in bytes.
const markCost = 32

func literal(text string, origin pos.Origin) Value {
	return Value{text: text, marks: []mark{{0, origin}}}
}

func unknown(text string, origin pos.Origin) Value {
	value := literal(text, origin)
	value.unknown = true
	return value
}

func valuesOf(words ...flags.Word) []Value {
	values := make([]Value, len(words))
	for i, word := range words {
		values[i] = literal(word.Text, word.Origin)
		values[i].unknown = word.Computed
	}
	return values
}

func (v Value) word() flags.Word {
	return flags.Word{Text: v.text, Origin: v.originAt(0), Computed: v.unknown}
}

func wordsOf(values []Value) []flags.Word {
	words := make([]flags.Word, len(values))
	for i, value := range values {
		words[i] = value.word()
	}
	return words
}

func (v Value) isUnknown() bool { return v.unknown }

func (v Value) cost() int { return len(v.text) + markCost*(1+len(v.marks)) }

// markAfter returns the index of the first mark past an offset.
func (v Value) markAfter(offset int) int {
	return sort.Search(len(v.marks), func(i int) bool { return v.marks[i].offset > offset })
}

func (v Value) originAt(offset int) pos.Origin {
	if next := v.markAfter(offset); next > 0 {
		return v.marks[next-1].origin
	}
	return pos.Origin{}
}

func (v Value) slice(from, to int) Value {
	part := literal(v.text[from:to], v.originAt(from))
	part.unknown = v.unknown
	part.outline = v.outline
	for _, m := range v.marks[v.markAfter(from):] {
		if m.offset >= to {
			break
		}
		part.marks = append(part.marks, mark{m.offset - from, m.origin})
	}
	return part
}

// join puts values together with a separator between them.
func join(values []Value, separator string) Value {
	var joined Value
	var text []byte
	for i, value := range values {
		if i > 0 {
			text = append(text, separator...)
		}
		for _, m := range value.marks {
			joined.marks = append(joined.marks, mark{len(text) + m.offset, m.origin})
		}
		text = append(text, value.text...)
		joined.unknown = joined.unknown || value.unknown
	}
	joined.text = string(text)
	joined.outline = outlineOfJoined(values, separator)
	return joined
}
