package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxReparsedBytes bounds the work on a script with many comments that end in a backslash.
const maxReparsedBytes = 2 << 20

// Parse reads a script as a real shell does. To a shell, a comment ends the command even if its line ends in a
// backslash, but the parser goes on to the next line. So each such backslash is replaced with a space.
func Parse(script string, language syntax.LangVariant) (*syntax.File, error) {
	if isTooLarge(script) {
		return nil, errors.New("the script is too large or too deeply nested")
	}
	parser := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true))
	for reparsed := 0; reparsed <= maxReparsedBytes; reparsed += len(script) {
		file, err := parser.Parse(strings.NewReader(script), "")
		if err != nil {
			return nil, err
		}
		// What follows the first such comment may have been misread, so only that one is corrected in each round.
		backslash := firstContinuedComment(script, file)
		if backslash < 0 {
			return file, nil
		}
		script = script[:backslash] + " " + script[backslash+1:]
	}
	return nil, errors.New("too many comments end in a backslash")
}

// firstContinuedComment returns the offset of the first backslash that ends a comment, or -1.
func firstContinuedComment(script string, file *syntax.File) int {
	first := -1
	syntax.Walk(file, func(node syntax.Node) bool {
		comment, isComment := node.(*syntax.Comment)
		if !isComment || !strings.HasSuffix(comment.Text, "\\\n") {
			return true
		}
		start := min(int(comment.Pos().Offset()), len(script))
		line, _, _ := strings.Cut(script[start:], "\n")
		backslash := start + strings.LastIndex(line, `\`)
		if backslash >= start && (first < 0 || backslash < first) {
			first = backslash
		}
		return true
	})
	return first
}

// HasSyntaxError reports whether even bash would refuse a script, as it does most scripts with CRLF line ends.
func HasSyntaxError(script string) bool {
	if isTooLarge(script) {
		return false
	}
	_, err := Parse(strings.ReplaceAll(script, "\r", hiddenReturn), syntax.LangBash)
	return err != nil
}
