package fleet

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// markup is all that has a meaning inside a table's cell, with GitHub's formulas and bare web addresses.
var markup = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "$", `\$`,
	"://", `\://`, "www.", `www\.`,
	// GitHub notifies @name and links #12 however they are escaped, but not across a space of no width.
	"@", "@&#8203;", "#", "#&#8203;", "GH-", "GH-&#8203;",
)

func escapeMarkdown(s string) string { return markup.Replace(text.Printable(s)) }

func (p *page) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## kubeletsvc\n\n**%s**\n", p.headline)
	for _, section := range p.sections {
		fmt.Fprintf(&out, "\n### %s\n\n", escapeMarkdown(section.title))
		fmt.Fprintf(&out, "| %s |\n|---|--:|---|\n", strings.Join(section.columns[:], " | "))
		for _, row := range section.rows {
			count := ""
			if row.hosts > 0 {
				count = fmt.Sprint(row.hosts)
			}
			var details []string
			for _, detail := range row.details {
				details = append(details, escapeMarkdown(detail))
			}
			fmt.Fprintf(&out, "| %s | %s | %s |\n", escapeMarkdown(row.subject), count, strings.Join(details, "<br>"))
		}
	}
	if p.isAbridged {
		fmt.Fprintf(&out, "\n%s\n", abridgedNote)
	}
	return out.String()
}
