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
func (r Result) Text(colour bool) string {
	r = r.WithoutSecrets()
	page := textPage{colour: colour}
	if r.Error != "" {
		page.line("%s %s", page.paint(red, "error:"), PrintableLines(r.Error))
	} else {
		style := map[int]string{ExitOK: green, ExitFailed: red, ExitUnknown: yellow}[r.ExitStatus()]
		page.line("%s", page.paint(style, r.headline()))
	}
	if r.StartupNote != "" {
		page.line("%s", text.Printable(r.StartupNote))
	}
	for _, unchecked := range r.Unchecked {
		page.line("Not checked: %s.", text.Printable(unchecked))
	}
	page.changes(r)
	for _, each := range r.Findings {
		page.finding(each)
	}
	page.drift(r.Drift)
	page.commandLine(r)
	page.joins(r)
	// That finding explains why a restart alone is not enough.
	mustRegister := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code == finding.NeedsReregistration.Code })
	mayStop := r.Startup == Refused || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.StopsKubelet })
	if r.RestartRequired && mayStop {
		page.line("\nCorrect the findings before you restart kubelet, or it may not come back.")
	} else if r.RestartRequired && !mustRegister {
		page.line("\nRestart kubelet for this to take effect.")
	}
	return page.String()
}

type textPage struct {
	strings.Builder
	colour bool
}

func (p *textPage) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *textPage) paint(style, s string) string {
	if !p.colour {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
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

func (p *textPage) finding(f Finding) {
	style := map[finding.Severity]string{finding.Error: red, finding.Warning: yellow}[f.Severity]
	title := p.paint(style, fmt.Sprintf("%s %s", f.Severity, f.Code))
	if f.Join != "" {
		title += " in " + text.Printable(f.Join)
	}
	p.line("\n%s", strings.TrimSpace(title+"  "+text.Printable(f.Origin().String())))
	p.paragraph(f.Message)
	p.paragraph("Fix: " + f.Fix)
}

func (p *textPage) paragraph(s string) {
	line := " "
	for word := range strings.SplitSeq(text.Printable(s), " ") {
		if len(line) > 1 && len(line)+len(word) >= lineWidth {
			p.line("%s", line)
			line = " "
		}
		line += " " + word
	}
	p.line("%s", line)
}

func (p *textPage) drift(rows []Drift) {
	var drifted, explained, nodeSpecific []Drift
	for _, row := range rows {
		switch {
		case row.NodeSpecific:
			nodeSpecific = append(nodeSpecific, row)
		case row.Explanation != "":
			explained = append(explained, row)
		default:
			drifted = append(drifted, row)
		}
	}
	p.differences("Configuration drift:", drifted)
	p.differences("Explained differences:", explained)
	p.differences("Node-specific differences:", nodeSpecific)
}

func (p *textPage) differences(title string, rows []Drift) {
	if len(rows) > 0 {
		p.line("\n%s", title)
	}
	for _, row := range rows {
		difference := fmt.Sprintf("%s: %s, expected %s", row.Field, row.Actual, row.Expected)
		if row.Explanation != "" {
			difference += "; " + row.Explanation
		}
		source := strings.TrimSpace(row.Flag + " " + pos.Origin{File: row.File, Line: row.Line}.String())
		p.line("  %s  %s", text.Printable(difference), p.paint(faint, text.Printable(source)))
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

func mapped(items []string, f func(string) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}


// PrintableLines is Printable for a text that may have several lines.
func PrintableLines(s string) string {
	return strings.Join(mapped(strings.Split(strings.TrimRight(s, "\n"), "\n"), func(line string) string {
		return text.Printable(strings.ReplaceAll(line, "\t", "  "))
	}), "\n")
}
