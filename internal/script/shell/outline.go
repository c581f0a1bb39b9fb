package shell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// outline is what is certain about an unknown value.
type outline int

const (
	// anything may be in the value.
	anything outline = iota
	// onlyNames means that no word after the first begins with a dash, and that no word is a pattern.
	onlyNames
	// oneFlag is an argument that begins with --name=. Words that split off from it are not flags.
	oneFlag
	// openFlag begins with --name= too, but any words may split off from it. One of them may take the next
	// argument for its value, or end the flags.
	openFlag
)

// namingCommand matches a $(...) that prints only host names, addresses and numbers. With an option such as --help it
// would print other text.
var namingCommand = lazy.Regexp("^(?:\\$\\(|`) *(hostname|nproc)" +
	"(?: +(?:-[dfiIs]|--all|--all-ip-addresses|--fqdn|--ip-address|--short))? *[)`]$")

// outlineOfOutput says what is certain about the output of a $(...) that is spelled in this way.
func (sh *Shell) outlineOfOutput(spelling string) outline {
	if match := namingCommand().FindStringSubmatch(spelling); match != nil && !sh.Defines(match[1]) {
		return onlyNames
	}
	return anything
}

// outlineOfJoined keeps the outline of the last value, if only plain text without a space comes before it.
func outlineOfJoined(values []Value, separator string) outline {
	if len(values) == 0 || values[len(values)-1].outline != onlyNames {
		return anything
	}
	for _, value := range values[:len(values)-1] {
		if value.unknown || strings.ContainsAny(value.text+separator, usualSeparators+"*?[") {
			return anything
		}
	}
	return onlyNames
}

var flagStart = lazy.Regexp(`^--[a-z][a-z0-9_-]*=`)

// outlineOfField says what is certain about an argument that has an unknown piece.
func (sh *Shell) outlineOfField(field []piece) outline {
	firstUnknown := slices.IndexFunc(field, func(p piece) bool { return p.unknown })
	if !flagStart().MatchString(joinPieces(field[:firstUnknown]).text) {
		return anything
	}
	for i, p := range field {
		isHarmless := p.outline == onlyNames && i == len(field)-1 && sh.hasUsualSeparators()
		if p.unknown && p.role != quoted && !isHarmless {
			return openFlag
		}
	}
	return oneFlag
}
