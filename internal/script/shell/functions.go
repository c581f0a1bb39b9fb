package shell

import (
	"mvdan.cc/sh/v3/syntax"
)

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
