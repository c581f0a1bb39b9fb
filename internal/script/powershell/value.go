package powershell

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// A value is nil, a string, an int, a bool, an array or a *block.
//
// What we cannot know is a mark: one character from Unicode's private planes, within a string. So it survives being
// joined to other text and parsed again by Invoke-Expression. A string that is one mark may be of any type.
type value = any

type array = []value

// An extent says how much a mark may stand for.
type extent = rune

const (
	// oneWord is never empty, and has no space, quote or punctuation. A host name is one.
	oneWord extent = iota
	// someText is a fact about the machine, such as an address. It may be empty, and has no quotes.
	someText
	anything
	extents
)

// A mark's code holds its extent, and the number of the label by which a report shows it.
const (
	firstMark  = 0xF0000
	maxLabels  = 1000
	firstLabel = "$(...)"
	anyValue   = string(firstMark + anything)
)

var anyMark = lazy.Regexp(`[\x{F0000}-\x{10FFFF}]`)

func isMark(c rune) bool { return c >= firstMark }

// unknown returns a value that stands for something we cannot know.
func (r *reader) unknown(label string, size extent) string {
	if !slices.Contains(r.labels, label) && len(r.labels) < maxLabels {
		r.labels = append(r.labels, label)
	}
	return string(firstMark + extents*rune(max(0, slices.Index(r.labels, label))) + size)
}

// forReport replaces each mark with its label.
func (r *reader) forReport(text string) string {
	return anyMark().ReplaceAllStringFunc(text, func(mark string) string {
		number := int(([]rune(mark)[0] - firstMark) / extents)
		return r.labels[min(number, len(r.labels)-1)]
	})
}

// forMachine writes marks in the way that package script understands.
func forMachine(text string) string { return anyMark().ReplaceAllString(text, script.Computed) }

// widest returns the greatest extent among the marks in a text.
func widest(text string) extent {
	widest := oneWord
	for _, c := range text {
		if isMark(c) {
			widest = max(widest, (c-firstMark)%extents)
		}
	}
	return widest
}

// isShapeless reports whether a value is nothing but marks, so that we do not even know that it is not empty.
func isShapeless(v value) bool {
	text, isText := v.(string)
	return isText && strings.TrimFunc(text, isMark) == "" && widest(text) > oneWord
}

// isOpen reports whether an argument may stand for any others.
func isOpen(arg string) bool { return widest(arg) == anything || isShapeless(arg) }

// isKnown reports whether values hold no mark. Text outside ASCII does not count, since its comparison and its case
// depend on the machine's language. A template's placeholder counts as the plain word that stands in for it.
func isKnown(values ...value) bool {
	return !slices.ContainsFunc(values, func(v value) bool {
		switch v := v.(type) {
		case string:
			return strings.ContainsFunc(v, func(c rune) bool { return c >= utf8.RuneSelf })
		case array:
			return !isKnown(v...)
		case *block:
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
		return map[bool]string{true: "True", false: "False"}[v]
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
func truth(v value) script.Answer {
	items := itemsOf(v)
	text, _ := collapse(items).(string)
	if slices.ContainsFunc(items, isShapeless) || onlyPlaceholders().MatchString(text) {
		return script.Maybe
	}
	return script.AnswerOf(len(items) > 1 || !slices.Contains(array{nil, false, 0, ""}, collapse(items)))
}

// boolean is the value of a test.
func boolean(a script.Answer) value {
	if a == script.Maybe {
		return string(firstMark + someText)
	}
	return a == script.Yes
}

func same(a, b value) bool {
	first, isArray := a.(array)
	second, bothAre := b.(array)
	if isArray && bothAre {
		return slices.EqualFunc(first, second, same)
	}
	return a == b
}

// either returns a value that covers both. Two arrays keep the items with which both begin.
func (r *reader) either(a, b value) value {
	if same(r.weigh(a), b) {
		return a
	}
	first, isArray := a.(array)
	second, bothAre := b.(array)
	if !isArray || !bothAre {
		return anyValue
	}
	shared := 0
	for shared < min(len(first), len(second)) && same(first[shared], second[shared]) && first[shared] != anyValue {
		shared++
	}
	return append(slices.Clone(first[:shared]), anyValue)
}
