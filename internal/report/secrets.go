package report

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
)

// WithoutSecrets returns a copy with the credentials hidden. Every output is made from such a copy. It visits
// each text of the result, so that a field which is added later cannot leak either.
func (r Result) WithoutSecrets() Result {
	h := hider{words: secret.Among(r.Argv)}
	for _, join := range r.Joins {
		h.words = append(h.words, secret.Among(join.Argv)...)
		if join.Later != nil {
			h.words = append(h.words, secret.Among(join.Later.Argv)...)
		}
	}
	// The longest come first, so that hiding one does not leave a part of another.
	slices.SortFunc(h.words, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	h.words = slices.Compact(h.words)
	original := r.Findings
	h.visit(reflect.ValueOf(&r).Elem())
	shown := sync.OnceValue(func() wordSet { return wordSet{}.add(commonWords).add(r.Argv...) })
	for i, f := range r.Findings {
		r.Findings[i].Source = r.safeSource(f, original[i].Source, shown)
	}
	for i, change := range r.Changes {
		r.Changes[i].Before = secret.HideVariables(change.Before)
		r.Changes[i].After = secret.HideVariables(change.After)
	}
	return r
}

type hider struct {
	// words are credentials that only their place on a command line gives away.
	words []string
}

// visit hides the credentials in a value. It copies whatever the value shares with the original result.
func (h hider) visit(value reflect.Value) {
	switch kind := value.Kind(); {
	case !value.CanSet() || value.IsZero() || value.Type() == reflect.TypeFor[[]byte]():
	case kind == reflect.String:
		value.SetString(h.hide(value.String()))
	case kind == reflect.Struct:
		for i := range value.NumField() {
			h.visit(value.Field(i))
		}
	case kind == reflect.Pointer:
		value.Set(h.hiddenCopy(value.Elem()).Addr())
	case kind == reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			h.visit(value.Index(i))
		}
	case kind == reflect.Map:
		hidden := reflect.MakeMap(value.Type())
		for key, item := range value.Seq2() {
			hidden.SetMapIndex(h.hiddenCopy(key), h.hiddenCopy(item))
		}
		value.Set(hidden)
	}
}

func (h hider) hiddenCopy(value reflect.Value) reflect.Value {
	hidden := reflect.New(value.Type()).Elem()
	hidden.Set(value)
	h.visit(hidden)
	return hidden
}

func (h hider) hide(text string) string {
	for _, word := range h.words {
		text = withoutWord(text, word)
	}
	return secret.Hide(text)
}

// withoutWord hides a word. A short one is hidden only where an argument stands, because it may be part of any word.
func withoutWord(text, word string) string {
	const shortest = 6
	switch {
	case text == word:
		return secret.Hidden
	case len(word) < shortest:
		return strings.ReplaceAll(text, " "+word+",", " "+secret.Hidden+",")
	}
	// A message leaves out the dashes of what it takes for a flag.
	return strings.ReplaceAll(text, cmp.Or(strings.TrimLeft(word, "-"), word), secret.Hidden)
}
