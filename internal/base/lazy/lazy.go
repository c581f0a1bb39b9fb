// Package lazy compiles regular expressions at their first use. The agent has about a hundred, and the launcher, which
// needs none of them, would otherwise compile them all before each start of kubelet.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern returns its compiled expression.
type Pattern func() *regexp.Regexp

// Declared lists every pattern, so that a test can find one that does not compile.
var Declared []Pattern

// Regexp stands in for regexp.MustCompile in a package's variables.
func Regexp(expression string) Pattern {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	Declared = append(Declared, pattern)
	return pattern
}
