package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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

// namingPrograms print only host names, addresses and numbers.
var namingPrograms = []string{"hostname", "nproc"}

// outlineOfOutput says what is certain about the output of a $(...).
func (sh *Shell) outlineOfOutput(substitution *syntax.CmdSubst) outline {
	if len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) > 0 {
		return anything
	}
	call, isCall := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || len(call.Args) > 2 {
		return anything
	}
	program := call.Args[0].Lit()
	// An option such as --help prints other text.
	hasOtherOption := len(call.Args) == 2 && !slices.Contains(namingOptions, call.Args[1].Lit())
	if !slices.Contains(namingPrograms, program) || sh.Defines(program) || hasOtherOption {
		return anything
	}
	return onlyNames
}

var namingOptions = strings.Fields("-d -f -i -I -s --all --all-ip-addresses --fqdn --ip-address --short")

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
