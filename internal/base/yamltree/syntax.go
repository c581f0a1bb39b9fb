package yamltree

import (
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// oddSpace matches what looks like a space, or like nothing, in text that was copied from a page or a chat.
const oddSpace = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`

var (
	anyOddSpace = lazy.Regexp(oddSpace)
	// oddSpaceInLayout finds one in a line's indentation, or after its dash or its first colon.
	oddSpaceInLayout = lazy.Regexp(`^[ -]*(?:[^\s:#]+: *)?` + oddSpace)
	tabInIndentation = lazy.Regexp(`^[ -]*\t`)
	errorLine        = lazy.Regexp(`^yaml: line (\d+):`)
)

// syntaxError keeps only the line of the library's error, because its text can quote the input.
func syntaxError(err error, part string, locate Locator) error {
	line := 1
	if match := errorLine().FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return tooDeep(locate(line))
	}
	if at := lineWithOddSpace(part); at > 0 {
		return oddSpaceError(locate(at))
	}
	if at := lineWithTab(part, line, err); at > 0 {
		return errorAt(locate(at), "this is not valid YAML, because the line is indented with a tab; use spaces")
	}
	if at := text.LineOf("\n"+part, "\n```"); at > 0 {
		return errorAt(locate(at), "this line is the ``` of a Markdown code block, and no YAML; remove it")
	}
	return errorAt(locate(line), "this is not valid YAML or JSON; check the indentation, quotes and brackets from here on")
}

func tooDeep(origin pos.Origin) error {
	return errorAt(origin, "this is nested too deeply: the limit is %d levels", MaxDepth)
}

func oddSpaceError(origin pos.Origin) error {
	return errorAt(origin, "this line has a no-break space or a similar character, which YAML does not take for a "+
		"space; replace each with a plain space")
}

// lineWithOddSpace returns the first line whose layout has an odd space, if such spaces make the text invalid, or 0.
func lineWithOddSpace(text string) int {
	for i, line := range strings.Split(text, "\n") {
		if !oddSpaceInLayout().MatchString(line) {
			continue
		}
		if _, err := decode(anyOddSpace().ReplaceAllString(text, " ")); err != nil {
			return 0
		}
		return i + 1
	}
	return 0
}

// lineWithTab returns the line whose tab caused an error, or 0. A tab is valid in a script, so the error must fit.
func lineWithTab(text string, errorLine int, err error) int {
	namesTab := strings.Contains(err.Error(), "tab character")
	isBadStart := strings.Contains(err.Error(), "cannot start any token")
	for i, line := range strings.Split(text, "\n") {
		// The library may name the line on which the value before the tab began.
		fits := namesTab && i+1 >= errorLine || isBadStart && i+1 == errorLine
		if fits && tabInIndentation().MatchString(line) {
			return i + 1
		}
	}
	return 0
}

// CheckIndentation refuses a field that is indented with odd spaces. That can be valid YAML, in which the field has
// another name and place than it seems to.
func (n *Node) CheckIndentation() error {
	_, field := n.FirstField(func(key string, _ *Node) bool {
		// Nearly every key begins with an ASCII character, and this test is much faster than the pattern.
		return key != "" && key[0] > '~' && oddSpaceInLayout().MatchString(key)
	})
	if field != nil {
		return oddSpaceError(field.Origin)
	}
	return nil
}
