package finding

import "fmt"

// Text is a sentence that has not been put together yet. Only package report does that, so no decision can
// come to rest on a finding's wording.
type Text struct {
	format string
	args   []any
	edit   func(string) string
}

// Textf is fmt.Sprintf, put off until the report. An argument may be another Text, under %v.
func Textf(format string, args ...any) Text { return Text{format: format, args: args} }

// Then adds a sentence.
func (t Text) Then(format string, args ...any) Text { return Textf("%v %v", t, Textf(format, args...)) }

// Edited has the text pass through a function when it is rendered, as to put placeholders back in.
func (t Text) Edited(edit func(string) string) Text {
	return Text{format: "%v", args: []any{t}, edit: edit}
}

// Render puts the text together.
func (t Text) Render() string {
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		if inner, isText := arg.(Text); isText {
			arg = inner.Render()
		}
		args[i] = arg
	}
	rendered := fmt.Sprintf(t.format, args...)
	if t.edit != nil {
		return t.edit(rendered)
	}
	return rendered
}

// Equal reports whether two texts have the same words.
func (t Text) Equal(other Text) bool { return t.Render() == other.Render() }
