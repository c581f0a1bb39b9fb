package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands lists the words of every simple command in a script, in any branch or function, without expanding them.
// It looks into quoted words too, because they may be the text of sh -c. It reports whether the script could be parsed.
func Commands(script string) (commands [][]string, parsed bool) {
	const quotedLevels = 2
	return commandsIn(script, quotedLevels)
}

func commandsIn(script string, quotedLevels int) (commands [][]string, parsed bool) {
	if isTooLarge(script) {
		return nil, false
	}
	file, err := Parse(script, syntax.LangBash)
	if err != nil {
		return nil, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		var words []string
		for _, arg := range call.Args {
			word := unquoted(arg.Parts)
			words = append(words, word)
			if quotedLevels > 0 && strings.ContainsAny(word, usualSeparators) {
				inner, _ := commandsIn(word, quotedLevels-1)
				commands = append(commands, inner...)
			}
		}
		commands = append(commands, words)
		return true
	})
	return commands, true
}

// Functions returns the text of each function that a script defines, in any branch, and whether it could be parsed.
func Functions(script string) (bodies map[string]string, parsed bool) {
	if isTooLarge(script) {
		return nil, false
	}
	file, err := Parse(script, syntax.LangBash)
	if err != nil {
		return nil, false
	}
	bodies = map[string]string{}
	whole := source{text: script}
	syntax.Walk(file, func(node syntax.Node) bool {
		if function, isFunction := node.(*syntax.FuncDecl); isFunction && function.Name != nil {
			bodies[function.Name.Value] += whole.quote(function.Body) + "\n"
		}
		return true
	})
	return bodies, true
}

// unquoted returns a word without its quotes, and with a bare $ for each expansion.
func unquoted(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquoted(part.Parts))
		default:
			word.WriteString("$")
		}
	}
	return word.String()
}
