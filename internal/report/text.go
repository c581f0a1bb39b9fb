package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

const (
	lineWidth      = 100
	argumentColumn = 60

	red, green, yellow, faint = "1;31", "1;32", "1;33", "2"
)

// Text is the result for people.
func (r Result) Text(colour bool) string { return string(r.Render("text", colour)) }

// Brief is the lines of Text that a busy log has room for: the verdict, what failed, and the pools.
func (r Result) Brief() []string {
	r = r.WithoutSecrets()
	var page textPage
	page.headline(r)
	for _, each := range r.reasons() {
		page.finding(each)
	}
	page.joins(r)
	page.restart(r)
	return strings.FieldsFunc(page.String(), func(r rune) bool { return r == '\n' })
}

func (r Result) text(page *textPage) string {
	page.headline(r)
	if r.StartupNote != "" {
		page.line("%s", text.Printable(r.StartupNote))
	}
	for _, unchecked := range r.Unchecked {
		page.line("Not checked: %s.", text.Printable(unchecked))
	}
	for _, each := range r.Findings {
		page.finding(each)
	}
	page.drift(r.Drift)
	if page.isVerbose || slices.ContainsFunc(r.Findings, isAboutCommandLine) {
		page.commandLine(r)
	}
	page.joins(r)
	page.changes(r)
	page.restart(r)
	page.counts(r)
	return page.String()
}

// isAboutCommandLine leaves out a join's findings, because the line that is shown is the image's.
func isAboutCommandLine(f Finding) bool {
	rule := finding.Lookup(f.Code)
	lacksFlags := []*finding.Rule{finding.FlagsLost, finding.ExtraArgsLost, finding.ProcessLacksFlags}
	return f.Join == "" && rule != nil && (rule.Topic == finding.FlagRejected.Topic || slices.Contains(lacksFlags, rule))
}

type textPage struct {
	strings.Builder
	colour, isVerbose bool
}

func (p *textPage) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *textPage) paint(style, s string) string {
	if !p.colour {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func (p *textPage) headline(r Result) {
	if r.Error != "" {
		p.line("%s %s", p.paint(red, "error:"), PrintableLines(r.Error))
	} else {
		style := map[int]string{ExitOK: green, ExitFailed: red, ExitUnknown: yellow}[r.ExitStatus()]
		p.line("%s", p.paint(style, r.headline()))
	}
}

func (p *textPage) changes(r Result) {
	switch {
	case r.RolledBack:
		p.line("\nEvery change was undone.")
	case len(r.Changes) > 0 && r.DryRun:
		p.line("\nWould change:")
	case len(r.Changes) > 0:
		p.line("\nChanged:")
	}
	for _, change := range r.Changes {
		kind := change.Kind
		if change.IsLink {
			kind = "link"
		}
		p.line("  %s %s %s", change.Action, kind, text.Printable(change.Name))
	}
}

func (p *textPage) restart(r Result) {
	// That finding explains why a restart alone is not enough.
	explainsMore := func(f Finding) bool { return f.Code == finding.NeedsReregistration.Code }
	mayStop := r.Startup == Refused || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.StopsKubelet })
	if r.RestartRequired && mayStop {
		p.line("\nCorrect the findings before you restart kubelet, or it may not come back.")
	} else if r.RestartRequired && !slices.ContainsFunc(r.Findings, explainsMore) {
		p.line("\nRestart kubelet for this to take effect.")
	}
}

func (p *textPage) counts(r Result) {
	if len(r.Findings) > 0 {
		p.line("\n%s, %s. To learn more, run: kubeletsvc explain %s", counted(len(r.With(finding.Error)), "error"),
			counted(len(r.With(finding.Warning)), "warning"), text.Printable(string(r.Findings[0].Code)))
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func styleOf(severity finding.Severity) string {
	if severity == finding.Error {
		return red
	}
	return yellow
}

func (p *textPage) finding(f Finding) {
	title := p.paint(styleOf(f.Severity), fmt.Sprintf("%s %s", f.Severity, f.Code))
	if f.Join != "" {
		title += " in " + text.Printable(f.Join)
	}
	where := f.Origin().String()
	if f.InTemplate && f.GeneratedFrom != "" {
		where += ", from " + f.GeneratedFrom
	}
	p.line("\n%s", strings.TrimSpace(title+"  "+text.Printable(where)))
	if strings.Trim(f.Source, ". ") != "" {
		p.source(f)
	}
	p.paragraph(f.Message)
	p.paragraph("Fix: " + f.Fix)
}

func (p *textPage) paragraph(s string) { p.WriteString(Wrap("  ", "  ", s)) }

// Wrap lays a paragraph out in printable lines. The first has one indentation, and the others another.
func Wrap(first, others, paragraph string) string {
	var out strings.Builder
	words := strings.Split(text.Printable(paragraph), " ")
	line := first + words[0]
	for _, word := range words[1:] {
		if len(line)+len(word) < lineWidth {
			line += " " + word
			continue
		}
		out.WriteString(line + "\n")
		line = others + word
	}
	return out.String() + line + "\n"
}

func (p *textPage) drift(rows []Drift) {
	const drifted, explained, nodeSpecific = "Configuration drift", "Explained differences", "Node-specific differences"
	sections := map[string]string{}
	for _, row := range rows {
		title := drifted
		difference := fmt.Sprintf("%s: %s, expected %s", row.Field, row.Actual, row.Expected)
		if row.Explanation != "" {
			title = explained
			difference += "; " + row.Explanation
		}
		if row.NodeSpecific {
			title = nodeSpecific
		}
		source := strings.TrimSpace(row.Flag + " " + pos.Origin{File: row.File, Line: row.Line}.String())
		sections[title] += fmt.Sprintf("\n  %s  %s", text.Printable(difference), p.paint(faint, text.Printable(source)))
	}
	for _, title := range []string{drifted, explained, nodeSpecific} {
		if sections[title] != "" {
			p.line("\n%s:%s", title, sections[title])
		}
	}
}

func (p *textPage) commandLine(r Result) {
	if r.Kubelet == "" {
		return
	}
	p.line("\nCommand line: %s", text.Printable(r.Kubelet))
	width := 0
	for _, argument := range r.Arguments {
		if length := utf8.RuneCountInString(text.Show(argument.Value)); length <= argumentColumn {
			width = max(width, length)
		}
	}
	for _, argument := range r.Arguments {
		origin := pos.Origin{File: argument.File, Line: argument.Line}
		shown := text.Show(argument.Value)
		// A long argument gets a line of its own, so that every origin starts in the same column.
		if utf8.RuneCountInString(shown) > width {
			p.line("  %s", shown)
			shown = ""
		}
		p.line("  %-*s  %s", width, shown, p.paint(faint, text.Printable(origin.String())))
		if argument.OverriddenBy != "" {
			p.line("    %s %s", p.paint(yellow, "overridden by"), text.Printable(argument.OverriddenBy))
		}
	}
}

// PrintableLines is Printable for a text that may have several lines.
func PrintableLines(s string) string {
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}
