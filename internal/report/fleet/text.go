package fleet

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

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
			out.WriteString(report.Wrap("  ", "    ", subject))
			for _, detail := range row.details {
				out.WriteString(report.Wrap("    ", "      ", detail))
			}
		}
	}
	if p.isAbridged {
		fmt.Fprintf(&out, "\n%s\n", abridgedNote)
	}
	return out.String()
}
