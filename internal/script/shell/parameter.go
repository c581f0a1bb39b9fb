package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expandParameter expands $NAME and the forms of ${NAME...} that POSIX has.
func (sh *Shell) expandParameter(expansion *syntax.ParamExp, context role) []piece {
	isPlain := expansion.Exp == nil && expansion.Repl == nil && !expansion.Length
	isExtension := expansion.Param == nil || expansion.Excl || expansion.Index != nil || expansion.Slice != nil
	if isExtension || !isPlain && strings.ContainsAny(expansion.Param.Value, "@*") {
		sh.GiveUp("an expansion that we do not follow")
		return nil
	}
	result := splittable
	if context == quoted {
		result = quoted
	}
	name := expansion.Param.Value
	if name == "@" || name == "*" {
		return sh.allArguments(name, result)
	}
	value, isSet := sh.parameter(name)
	hasDefault := expansion.Exp != nil && !strings.ContainsAny(expansion.Exp.Op.String(), "#%")
	if !isSet && sh.noUnset && !hasDefault {
		sh.die("%s is not set, and set -u is in force", name)
	}
	if sh.noUnset && !hasDefault && sh.mayBeUnset(name) {
		sh.GiveUp("whether %s is set, under set -u", name)
	}
	switch {
	case isPlain:
		return []piece{{value, result}}
	case expansion.Exp == nil:
		return sh.unknownPiece(expansion, result)
	case !hasDefault:
		return sh.trim(expansion, value, result)
	}
	// The empty piece makes "${NAME:+word}" a word of its own even when it expands to nothing.
	return append([]piece{{role: result}}, sh.withDefault(expansion, value, isSet, result)...)
}

func (sh *Shell) unknownPiece(node syntax.Node, result role) []piece {
	spelling := sh.source.quote(node)
	// A $@ gives several words even inside quotes.
	if strings.Contains(spelling, "@") {
		result = splittable
	}
	return []piece{{unknown(spelling, sh.source.originAt(node.Pos())), result}}
}

// allArguments expands $@ or $*.
func (sh *Shell) allArguments(name string, result role) []piece {
	if name == "*" && result == quoted {
		sh.requireUsualSeparators()
		return []piece{{join(sh.args, " "), quoted}}
	}
	var pieces []piece
	for i, arg := range sh.args {
		if i > 0 {
			pieces = append(pieces, piece{literal(" ", sh.at), boundary})
		}
		pieces = append(pieces, piece{arg, result})
	}
	return pieces
}

// withDefault expands the forms with -, +, = and ?, with or without a colon.
func (sh *Shell) withDefault(expansion *syntax.ParamExp, value Value, isSet bool, result role) []piece {
	name := expansion.Param.Value
	operator := expansion.Exp.Op.String()
	isMissing := !isSet || operator[0] == ':' && value.text == ""
	action := operator[len(operator)-1]
	word := func() []piece { return sh.expand(partsOf(expansion.Exp.Word), result) }
	switch {
	case action != '-' && action != '+' && action != '=' && action != '?':
		sh.GiveUp("an expansion that we do not follow")
	case value.unknown && action == '?':
		sh.GiveUp("the value of %s, which only the booted machine knows", name)
	case value.unknown:
		sh.guess(func() Status {
			word()
			return Success
		})
		return sh.unknownPiece(expansion, result)
	case action == '+' && isMissing:
	case action == '+', action == '-' && isMissing:
		return word()
	case !isMissing:
		return []piece{{value, result}}
	case action == '=' && syntax.ValidName(name):
		assigned := joinPieces(word())
		sh.assign(name, assigned)
		return []piece{{assigned, result}}
	default:
		sh.die("%s is not set", name)
	}
	return nil
}

// trim expands the forms with # and %, which remove the shortest or the longest match from one end.
func (sh *Shell) trim(expansion *syntax.ParamExp, value Value, result role) []piece {
	matches := sh.matcher(expansion.Exp.Word)
	if matches == nil || value.unknown {
		return sh.unknownPiece(expansion, result)
	}
	operator := expansion.Exp.Op.String()
	size := len(value.text)
	for tried := 0; tried <= size && sh.flow == running; tried++ {
		length := tried
		if operator == "##" || operator == "%%" {
			length = size - tried
		}
		switch {
		case operator[0] == '#' && matches(value.text[:length]):
			return []piece{{value.slice(length, size), result}}
		case operator[0] == '%' && matches(value.text[size-length:]):
			return []piece{{value.slice(0, size-length), result}}
		}
	}
	return []piece{{value, result}}
}
