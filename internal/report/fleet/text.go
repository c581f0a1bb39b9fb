package fleet

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

const lineWidth = 100

func (p *page) text() string {
	var out strings.Builder
	fmt.Fprintln(&out, p.headline)
	for _, section := range p.sections {
		fmt.Fprintf(&out, "\n%s:\n", text.Printable(section.title))
		for _, row := range section.rows {
			subject := row.subject
			if row.hosts > 0 {
				subject += fmt.Sprintf(" (%d)", row.hosts)
			}
			wrap(&out, "  ", subject)
			for _, detail := range row.details {
				wrap(&out, "    ", detail)
			}
		}
	}
	if p.isAbridged {
		fmt.Fprintf(&out, "\n%s\n", abridgedNote)
	}
	return out.String()
}

// wrap writes a paragraph, and indents the lines after its first a little further.
func wrap(out *strings.Builder, indent, paragraph string) {
	words := strings.Split(text.Printable(paragraph), " ")
	line := indent + words[0]
	for _, word := range words[1:] {
		if len(line)+len(word) >= lineWidth {
			fmt.Fprintln(out, line)
			line = indent + " "
		}
		line += " " + word
	}
	fmt.Fprintln(out, line)
}
