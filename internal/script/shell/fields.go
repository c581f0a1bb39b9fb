package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const usualSeparators = " \t\n"

// fields expands words into a command's arguments.
func (sh *Shell) fields(words ...*syntax.Word) []Value {
	var fields []Value
	for _, word := range words {
		for _, field := range sh.split(sh.expand(word.Parts, bare)) {
			fields = append(fields, sh.matchFiles(field)...)
		}
	}
	return fields
}

// split cuts one expanded word into fields, at the white space that its unquoted expansions gave.
func (sh *Shell) split(pieces []piece) [][]piece {
	var fields [][]piece
	var current []piece
	endField := func() {
		if current != nil {
			fields = append(fields, current)
		}
		current = nil
	}
	for _, p := range pieces {
		switch {
		case p.role == boundary:
			endField()
		case p.role != splittable || p.unknown:
			current = append(current, p)
		default:
			sh.requireUsualSeparators()
			for start := 0; start < len(p.text) && sh.spend(markCost); {
				length := strings.IndexAny(p.text[start:], usualSeparators)
				if length == 0 {
					endField()
					start++
					continue
				}
				if length < 0 {
					length = len(p.text) - start
				}
				current = append(current, piece{p.slice(start, start+length), splittable})
				start += length
			}
		}
	}
	endField()
	return fields
}

func (sh *Shell) requireUsualSeparators() {
	if !sh.hasUsualSeparators() {
		sh.GiveUpAt(sh.variables["IFS"].at, "a changed IFS")
	}
}

func (sh *Shell) hasUsualSeparators() bool {
	ifs := sh.variables["IFS"]
	return !ifs.isSet || !ifs.value.unknown && ifs.value.text == usualSeparators
}

// matchFiles replaces a field that is a pattern with the files that it matches, if there are any.
func (sh *Shell) matchFiles(field []piece) []Value {
	value := joinPieces(field)
	if value.unknown {
		value.outline = sh.outlineOfField(field)
		return []Value{value}
	}
	var unquoted, protected strings.Builder
	for _, p := range field {
		if p.role == quoted {
			protected.WriteString(p.text)
		} else {
			unquoted.WriteString(p.text)
		}
	}
	// A pattern such as --address=[::] matches nothing, because no file is named like a flag.
	if sh.noGlob || !isPattern(unquoted.String()) || strings.HasPrefix(value.text, "--") {
		return []Value{value}
	}
	names, known := sh.glob(value.text)
	value.unknown = !known || isPattern(protected.String())
	if value.unknown || len(names) == 0 {
		return []Value{value}
	}
	matches := make([]Value, len(names))
	for i, name := range names {
		matches[i] = literal(name, value.originAt(0))
		sh.spend(matches[i].cost())
	}
	return matches
}

func isPattern(text string) bool {
	_, afterBracket, _ := strings.Cut(text, "[")
	return strings.ContainsAny(text, "*?") || strings.Contains(afterBracket, "]")
}
