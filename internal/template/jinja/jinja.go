// Package jinja finds the syntax errors for which cloud-init refuses user data. It renders nothing.
package jinja

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// Error is the first thing in a text that Jinja refuses.
type Error struct {
	// Offset is where the tag begins.
	Offset int
	// Reason is a clause. It never quotes the text.
	Reason string
}

var (
	opening = lazy.Regexp(`\{[{%#]`)
	raw     = lazy.Regexp(`^\{%[-+]?\s*raw\s*-?%\}`)
	endRaw  = lazy.Regexp(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	token   = lazy.Regexp(`^(?s:\s+|\d+(?:_\d+)*(?:\.\d+(?:_\d+)*)?(?:[eE][-+]?\d+)?|[\pL_][\pL\pN_]*|` +
		`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|//|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])`)
)

// Tag is a {{ ... }}, a {% ... %}, a comment or a whole raw block.
type Tag struct {
	Start, End int
	// Name is the statement's, as in "if". It is "#" for a comment, and "" for an expression.
	Name string
	// Depth counts the blocks that are open after the tag.
	Depth int
}

// block is a statement whose end tag has yet to come.
type block struct {
	Tag
	hasElse bool
}

// Parse returns the tags of a text, up to any error.
func Parse(text string) ([]Tag, *Error) {
	var tags []Tag
	var open []block
	for offset := 0; ; {
		next := opening().FindStringIndex(text[offset:])
		if next == nil {
			break
		}
		tag := Tag{Start: offset + next[0]}
		isConditional := slices.ContainsFunc(open, func(b block) bool { return b.Name == "if" })
		opens, reason := tag.read(text, isConditional)
		if reason == "" {
			open, reason = nest(open, tag, opens)
		}
		if reason != "" {
			return tags, &Error{tag.Start, reason}
		}
		tag.Depth = len(open)
		tags = append(tags, tag)
		offset = tag.End
	}
	if len(open) > 0 {
		return tags, &Error{open[len(open)-1].Start, "this {% begins a block that never ends"}
	}
	return tags, nil
}

// read fills in the tag's name and end. It reports whether the tag opens a block, or why it is refused.
func (t *Tag) read(text string, isConditional bool) (opens bool, reason string) {
	rest := text[t.Start:]
	switch {
	case rest[1] == '#':
		length := strings.Index(rest[2:], "#}")
		if length < 0 {
			return false, "{# begins a comment that never ends"
		}
		t.Name, t.End = "#", t.Start+len("{#")+length+len("#}")
		return false, ""
	case raw().MatchString(rest):
		end := endRaw().FindStringIndex(rest)
		if end == nil {
			return false, "this raw block never ends"
		}
		t.Name, t.End = "raw", t.Start+end[1]
		return false, ""
	}
	tokens, length := split(rest)
	t.End = t.Start + length
	p := parser{tokens: tokens, defersFilters: isConditional || slices.Contains(tokens, "if")}
	if rest[1] == '{' {
		p.tuple(p.expression)
	} else {
		t.Name = p.name()
		opens = p.statement(t.Name)
	}
	if length == 0 || p.hasFailed || len(p.tokens) > 0 {
		return false, "what follows " + rest[:2] + " is not valid Jinja"
	}
	return opens, ""
}

// split returns the tokens of the tag at the start of a text, and its length. That is 0 if the tag does not end.
func split(text string) (tokens []string, length int) {
	endings := map[byte][]string{'{': {"-}}", "}}"}, '%': {"-%}", "+%}", "%}"}}[text[1]]
	length = len("{{")
	if strings.HasPrefix(text[length:], "-") || strings.HasPrefix(text[length:], "+") {
		length++
	}
	for depth := 0; ; {
		for _, ending := range endings {
			if depth == 0 && strings.HasPrefix(text[length:], ending) {
				return tokens, length + len(ending)
			}
		}
		next := token().FindString(text[length:])
		length += len(next)
		switch next {
		case "":
			return nil, 0
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if strings.TrimSpace(next) != "" {
			tokens = append(tokens, next)
		}
	}
}

// nest returns the blocks that are open after a tag, or why the tag is out of place.
func nest(open []block, tag Tag, opens bool) ([]block, string) {
	const deepest = 100
	last := len(open) - 1
	ended, isEnd := strings.CutPrefix(tag.Name, "end")
	isInside := func(names ...string) bool { return last >= 0 && slices.Contains(names, open[last].Name) }
	switch {
	case opens && len(open) < deepest:
		return append(open, block{Tag: tag}), ""
	case isEnd && isInside(ended):
		return open[:last], ""
	case tag.Name == "else" && isInside("if", "for") && !open[last].hasElse:
		open[last].hasElse = true
	case tag.Name == "elif" && isInside("if") && !open[last].hasElse:
	case opens || isEnd || tag.Name == "else" || tag.Name == "elif":
		return nil, "this {% statement is out of place"
	}
	return open, ""
}
