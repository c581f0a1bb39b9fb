package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/junit"
)

// Formats lists the forms in which a summary can be written.
var Formats = []string{"text", "json", "junit", "markdown"}

// CheckReportFile protects a result, which --report-file followed by *.json would otherwise overwrite.
func CheckReportFile(path string) error {
	if !slices.Contains(Formats, FormatOf(path)) {
		return fmt.Errorf("a summary has no %s form; end the name in .json, .xml, .md or .txt", FormatOf(path))
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if _, err := readFile(path); err == nil {
		return fmt.Errorf("%s holds a result, which the summary would replace; choose another name", path)
	}
	return nil
}

// FormatOf picks the format for a report file by its name.
func FormatOf(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".md") {
		return "markdown"
	}
	return report.FormatOf(path)
}

// Render writes the summary as text, json, junit or markdown. JSON is never cut short.
func (s Summary) Render(format string, showsAll bool) []byte {
	switch format {
	case "json":
		return report.ASCIIJSON(s)
	case "junit":
		return s.junit(newPage(s, showsAll).text())
	case "markdown":
		return []byte(newPage(s, showsAll).markdown())
	}
	return []byte(newPage(s, showsAll).text())
}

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
	return out.String() + p.footer
}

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
	return out.String() + p.footer
}

// junit has one case for each host, and the summary's text as the suite's output.
func (s Summary) junit(page string) []byte {
	suite := junit.Suite{Output: page}
	for _, host := range s.Hosts {
		testCase := junit.Case{Name: text.Printable(host.Name)}
		detail := host.Result.Summary()
		headline, _, _ := strings.Cut(detail, "\n")
		switch host.ExitStatus {
		case report.ExitOK:
			for _, warning := range host.Result.Findings {
				testCase.Output += warning.String() + "\n"
			}
		case report.ExitCouldNotRun:
			testCase.Error = &junit.Problem{Message: headline, Detail: detail}
		default:
			testCase.Failure = &junit.Problem{Message: headline, Detail: detail}
		}
		suite.Add(testCase)
	}
	return suite.XML()
}
