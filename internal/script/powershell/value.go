package powershell

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// A value is nil, a string, an int, a bool, an array or a block.
//
// What we cannot know is a mark: one character from Unicode's private planes, within a string. So it survives being
// joined to other text and parsed again by Invoke-Expression. A string that is one mark may be of any type.
type value = any

type array = []value

// An extent says how much a mark may stand for.
type extent int

const (
	// oneWord is never empty, and has no space, quote or punctuation. A host name is one.
	oneWord extent = iota
	// someText is a fact about the machine, such as an address. It may be empty, and has no quotes.
	someText
	anything
)

// mark describes an unknown value.
type mark struct {
	// label is how a report shows it, such as $(hostname).
	label  string
	extent extent
}

const (
	firstMark = 0xF0000
	maxMarks  = 1000
)

func isMark(c rune) bool { return c >= firstMark && c <= firstMark+maxMarks }

// unknown returns a value that stands for something we cannot know.
func (r *reader) unknown(label string, extent extent) string {
	wanted := mark{label, extent}
	i := slices.Index(r.marks, wanted)
	if i < 0 {
		i = len(r.marks)
	}
	if i == len(r.marks) && i < maxMarks {
		r.marks = append(r.marks, wanted)
	}
	return string(rune(firstMark + i))
}

func (r *reader) markOf(c rune) mark {
	if i := int(c - firstMark); i < len(r.marks) {
		return r.marks[i]
	}
	return mark{"$(...)", anything}
}

// widest returns the greatest extent among the marks in a text.
func (r *reader) widest(text string) extent {
	widest := oneWord
	for _, c := range text {
		if isMark(c) {
			widest = max(widest, r.markOf(c).extent)
		}
	}
	return widest
}

// isShapeless reports whether a value is nothing but marks, so that we do not even know that it is not empty.
func (r *reader) isShapeless(v value) bool {
	text, isText := v.(string)
	return isText && strings.TrimFunc(text, isMark) == "" && r.widest(text) > oneWord
}

// spell replaces each mark in a text.
func (r *reader) spell(text string, as func(mark) string) string {
	var spelt strings.Builder
	for _, c := range text {
		if isMark(c) {
			spelt.WriteString(as(r.markOf(c)))
		} else {
			spelt.WriteRune(c)
		}
	}
	return spelt.String()
}

// forMachine writes marks in the way that package script understands.
func (r *reader) forMachine(text string) string {
	return r.spell(text, func(mark) string { return script.Computed })
}

// isKnown reports whether values hold no mark. Text outside ASCII does not count, since its comparison and its case
// depend on the machine's language. A template's placeholder counts as the plain word that stands in for it.
func isKnown(values ...value) bool {
	return !slices.ContainsFunc(values, func(v value) bool {
		switch v := v.(type) {
		case string:
			return strings.ContainsFunc(v, func(c rune) bool { return c >= utf8.RuneSelf })
		case array:
			return !isKnown(v...)
		case block:
			return true
		}
		return false
	})
}

// isExact is isKnown for a text on which something is decided, and which therefore may hold no placeholder.
func isExact(text string) bool { return isKnown(text) && !script.IsComputed(text) }

// itemsOf returns what a value gives to a pipeline.
func itemsOf(v value) array {
	if items, isArray := v.(array); isArray {
		return items
	}
	if v == nil {
		return nil
	}
	return array{v}
}

// flat keeps arrays out of arrays. They have rules of their own, and would let a short script build a huge value.
func (r *reader) flat(items array) array {
	for i, item := range items {
		if _, isNested := item.(array); isNested {
			items[i] = r.cannotEvaluate("an array within an array")
		}
	}
	return items
}

// weigh counts the work of handling a value.
func (r *reader) weigh(v value) value {
	for _, item := range itemsOf(v) {
		text, _ := item.(string)
		r.spend(1 + len(text)/64)
	}
	return v
}

// collapse returns what a pipeline's output becomes in a variable.
func collapse(items array) value {
	switch len(items) {
	case 0:
		return nil
	case 1:
		return items[0]
	}
	return items
}

func (r *reader) text(v value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case bool:
		if v {
			return "True"
		}
		return "False"
	case array:
		return r.bounded(strings.Join(r.texts(v), " "))
	}
	return r.cannotEvaluate("an object that is used as text")
}

func (r *reader) texts(items array) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = r.text(item)
	}
	return texts
}

// bounded keeps a script that doubles a text again and again from using up memory and time.
func (r *reader) bounded(text string) string {
	r.spend(len(text) / 64)
	if len(text) > maxSize {
		return r.cannotEvaluate("a value that is too long")
	}
	return text
}

// onlyPlaceholders matches a text that is empty if a template's variables are.
var onlyPlaceholders = lazy.Regexp(`^(` + script.ComputedPattern + `)+$`)

// truth returns whether a value counts as true.
func (r *reader) truth(v value) script.Answer {
	switch v := v.(type) {
	case nil:
		return script.No
	case bool:
		return answer(v)
	case int:
		return answer(v != 0)
	case string:
		if r.isShapeless(v) || onlyPlaceholders().MatchString(v) {
			return script.Maybe
		}
		return answer(v != "")
	case array:
		if len(v) == 1 {
			return r.truth(v[0])
		}
		if slices.ContainsFunc(v, r.isShapeless) {
			return script.Maybe
		}
		return answer(len(v) > 0)
	}
	return script.Yes
}

func answer(yes bool) script.Answer {
	if yes {
		return script.Yes
	}
	return script.No
}

// boolean is the value of a test.
func (r *reader) boolean(a script.Answer) value {
	if a == script.Maybe {
		return r.unknown("$(...)", someText)
	}
	return a == script.Yes
}

func same(a, b value) bool {
	switch a := a.(type) {
	case array:
		b, isArray := b.(array)
		return isArray && slices.EqualFunc(a, b, same)
	case block:
		b, isBlock := b.(block)
		return isBlock && len(a.body) > 0 && len(b.body) > 0 && &a.body[0] == &b.body[0]
	}
	return a == b
}

// either returns a value that covers both. Two arrays keep the items with which both begin.
func (r *reader) either(a, b value) value {
	if same(r.weigh(a), b) {
		return a
	}
	rest := r.unknown("$(...)", anything)
	first, isArray := a.(array)
	second, bothAre := b.(array)
	if !isArray || !bothAre {
		return rest
	}
	shared := 0
	for shared < min(len(first), len(second)) && same(first[shared], second[shared]) && first[shared] != rest {
		shared++
	}
	return append(slices.Clone(first[:shared]), rest)
}
