package shell

import (
	"cmp"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// piece is one stretch of an expanded word.
type piece struct {
	Value
	role role
}

// role says what the shell may still do to a piece.
type role int

const (
	// quoted text stays as it is.
	quoted role = iota
	// bare text was written without quotes, so it can be a pattern.
	bare
	// splittable text comes from an unquoted expansion. It can be a pattern, and is split at white space.
	splittable
	// boundary is the gap between two of the words of "$@".
	boundary
)

// text expands a word into one value, as on the right of an assignment.
func (sh *Shell) text(word *syntax.Word) Value {
	if word == nil {
		return literal("", sh.at)
	}
	return joinPieces(sh.expand(word.Parts, bare))
}

// partsOf allows for a word that is left out, as in ${NAME:-}.
func partsOf(word *syntax.Word) []syntax.WordPart { return cmp.Or(word, &syntax.Word{}).Parts }

func joinPieces(pieces []piece) Value {
	values := make([]Value, len(pieces))
	for i, p := range pieces {
		values[i] = p.Value
	}
	return join(values, "")
}

// expand replaces the expansions in a word and removes its quotes. The context is the role of its plain text.
func (sh *Shell) expand(parts []syntax.WordPart, context role) []piece {
	sh.depth++
	defer func() { sh.depth-- }()
	var pieces []piece
	for _, part := range parts {
		if sh.flow != running {
			break
		}
		for _, p := range sh.expandPart(part, context) {
			sh.spend(p.cost())
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func (sh *Shell) expandPart(part syntax.WordPart, context role) []piece {
	at := sh.source.originAt(part.Pos())
	switch part := part.(type) {
	case *syntax.Lit:
		return sh.expandLiteral(part, context)
	case *syntax.SglQuoted:
		if !part.Dollar && context != quoted {
			return []piece{{sh.spelled(part.Value, part.Pos(), 1), quoted}}
		}
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return []piece{{literal("", at), quoted}}
		}
		if !part.Dollar {
			return sh.expand(part.Parts, quoted)
		}
	case *syntax.ParamExp:
		return sh.expandParameter(part, context)
	case *syntax.CmdSubst:
		sh.substitute(part)
		output := unknown(sh.source.quote(part), at)
		output.outline = sh.outlineOfOutput(output.text)
		return []piece{{output, context}}
	default:
		sh.GiveUp("an expansion that we do not follow")
	}
	return []piece{{unknown(sh.source.quote(part), at), context}}
}

// spelled returns text that stands some bytes after a position in the source.
func (sh *Shell) spelled(text string, position syntax.Pos, skipped int) Value {
	text = strings.ReplaceAll(text, hiddenReturn, "\r")
	if sh.source.file == "" {
		return literal(text, sh.source.evaluated.originAt(int(position.Offset())+skipped))
	}
	return literal(text, sh.source.originAt(position))
}

const specialInQuotes = "$`\"\\"

// expandLiteral takes the backslashes out of plain text.
func (sh *Shell) expandLiteral(lit *syntax.Lit, context role) []piece {
	if context != quoted && sh.mayExpand(lit.Value) {
		return []piece{{unknown(lit.Value, sh.source.originAt(lit.Pos())), context}}
	}
	var pieces []piece
	for rest := lit.Value; rest != ""; {
		skipped := len(lit.Value) - len(rest)
		plain, escaped, found := strings.Cut(rest, `\`)
		if plain != "" {
			pieces = append(pieces, piece{sh.spelled(plain, lit.Pos(), skipped), context})
		}
		if !found {
			break
		}
		// The parser leaves a line continuation in place if it follows an escaped backslash.
		if nextLine, isContinued := strings.CutPrefix(escaped, "\n"); isContinued {
			rest = nextLine
			continue
		}
		// Inside double quotes, a backslash escapes only the few characters that are special there.
		character := `\`
		if escaped != "" && (context != quoted || strings.IndexByte(specialInQuotes, escaped[0]) >= 0) {
			character = escaped[:1]
			escaped = escaped[1:]
		}
		pieces = append(pieces, piece{sh.spelled(character, lit.Pos(), skipped), quoted})
		rest = escaped
	}
	return pieces
}

// mayExpand reports whether unquoted text may hold a home folder, bash's braces or the start of $'...'.
func (sh *Shell) mayExpand(text string) bool {
	keepsBraces := sh.config.Dialect == Dash || sh.config.Dialect == Busybox
	return strings.ContainsAny(text, "~$") || strings.Contains(text, "{") && !keepsBraces
}

// substitute follows the commands in $(...) for their effects. Their output is never known.
func (sh *Shell) substitute(substitution *syntax.CmdSubst) {
	outer := *sh
	sh.exitOnError = false
	with(&sh.capturing, func() Status { return sh.subshell(substitution.Stmts...) })
	sh.exitOnError, sh.status = outer.exitOnError, outer.status
	sh.substituted = true
}

// matcher returns a test for the pattern in a word, or nil if the pattern cannot be known.
func (sh *Shell) matcher(word *syntax.Word) func(string) bool {
	var glob strings.Builder
	for _, p := range sh.expand(partsOf(word), bare) {
		switch {
		case p.unknown, p.role != quoted && strings.ContainsAny(p.text, `\^`):
			return nil
		case p.role == quoted:
			glob.WriteString(pattern.QuoteMeta(p.text, 0))
		default:
			glob.WriteString(p.text)
		}
	}
	const maxPatternLength = 256
	if glob.Len() > maxPatternLength || !sh.spend(statCost) {
		return nil
	}
	expression, err := pattern.Regexp(glob.String(), pattern.EntireString)
	compiled, compileErr := regexp.Compile(expression)
	if err != nil || compileErr != nil {
		return nil
	}
	return func(text string) bool { return sh.spend((1+len(text))*glob.Len()) && compiled.MatchString(text) }
}
