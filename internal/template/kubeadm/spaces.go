package kubeadm

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// oddSpace matches what looks like a space, or like nothing, in text that was copied from a page or a chat.
const oddSpace = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`

var (
	anyOddSpace = lazy.Regexp(oddSpace)
	// oddSpaceInLayout finds one in a line's indentation, or after its dash or its first colon.
	oddSpaceInLayout = lazy.Regexp(`^[ -]*(?:[^\s:#]+: *)?` + oddSpace)
	tabInIndentation = lazy.Regexp(`^[ -]*\t`)
)

func oddSpaceError(at Origin) error {
	return fmt.Errorf("%s: this line has a no-break space or a similar character, which YAML does not take for a "+
		"space; replace each with a plain space", at)
}

// lineWithOddSpace returns the first line whose layout has an odd space, if such spaces make the text invalid, or 0.
func lineWithOddSpace(text string) int {
	for i, line := range strings.Split(text, "\n") {
		if !oddSpaceInLayout().MatchString(line) {
			continue
		}
		if _, err := decodeYAML(anyOddSpace().ReplaceAllString(text, " ")); err != nil {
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

// fieldWithOddSpace finds the first field that is indented with odd spaces. That can be valid YAML, in which the field
// has another name and place than it seems to, and so would be left out of the prediction unnoticed.
func fieldWithOddSpace(v *value) *value {
	var first *value
	consider := func(field *value) {
		if field != nil && (first == nil || field.origin.Line < first.origin.Line) {
			first = field
		}
	}
	for name, field := range v.fields {
		// Nearly every name begins with an ASCII character, and this test is much faster than the pattern.
		if name != "" && name[0] > '~' && oddSpaceInLayout().MatchString(name) {
			consider(field)
		}
		consider(fieldWithOddSpace(field))
	}
	for _, item := range v.items {
		consider(fieldWithOddSpace(item))
	}
	return first
}
