package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// These limits keep a page readable for hundreds of hosts. The hosts that need attention are always all named.
const (
	mostNames       = 10
	mostCases       = 3
	mostValues      = 4
	mostReasons     = 10
	mostDifferences = 30
)

// A page is the summary for people, before it is laid out as text or Markdown. Its words are not yet escaped.
type page struct {
	headline string
	sections []section
	// footer is set if something was left out.
	footer string
	// showsAll lifts the limits.
	showsAll bool
}

type section struct {
	title   string
	columns [3]string
	rows    []row
}

// A row has a subject, the number of hosts that it concerns, and lines that say more.
type row struct {
	subject string
	hosts   int
	details []string
}

const abridgedNote = "Long lists are cut short. kubeletsvc report --all shows everything."

func newPage(s Summary, showsAll bool) *page {
	p := &page{headline: s.headline(), showsAll: showsAll}
	p.add("States", "State", "Who", p.stateRows(s))
	p.add("Why hosts could not be checked", "Who", "Reason", p.reasonRows(s))
	p.add("Findings", "Finding", "Who, where and what to do", p.findingRows(s))
	p.add("kubelet versions", "Version", "Who", p.versionRows(s))
	bySystem := map[string][]Difference{}
	for _, difference := range s.Differences {
		bySystem[difference.OS] = append(bySystem[difference.OS], difference)
	}
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		title := "Differences among " + cmp.Or(system, "other") + " hosts"
		p.add(title, "Flag or field", "Values", p.differenceRows(bySystem[system]))
	}
	return p
}

func (p *page) add(title, subject, details string, rows []row) {
	if len(rows) > 0 {
		p.sections = append(p.sections, section{title, [3]string{subject, "Hosts", details}, rows})
	}
}

func (s Summary) headline() string {
	counts := map[int]int{}
	for _, host := range s.Hosts {
		counts[host.ExitStatus]++
	}
	line := fmt.Sprintf("%s: %d of %d passed", report.Outcomes[s.ExitStatus], counts[report.ExitOK], len(s.Hosts))
	mention := func(status int, words string) {
		if counts[status] > 0 {
			line += fmt.Sprintf(", %d %s", counts[status], words)
		}
	}
	mention(report.ExitFailed, "failed")
	mention(report.ExitUnknown, "unknown")
	mention(report.ExitCouldNotRun, "could not be checked")
	return line
}

// first returns as many items as the page has room for, and the others.
func first[Item any](p *page, items []Item, most int) (shown, rest []Item) {
	if p.showsAll || len(items) <= most {
		return items, nil
	}
	p.footer = "\n" + abridgedNote + "\n"
	return items[:most], items[most:]
}

func (p *page) names(hosts []string) string {
	shown, rest := first(p, hosts, mostNames)
	if len(rest) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(rest))
	}
	return strings.Join(shown, ", ")
}

func (p *page) stateRows(s Summary) []row {
	var rows []row
	for _, state := range states {
		hosts := s.States[state.key]
		names := strings.Join(hosts, ", ")
		if state.key == passed {
			names = p.names(hosts)
		}
		if len(hosts) > 0 {
			rows = append(rows, row{state.title, len(hosts), []string{names}})
		}
	}
	return rows
}

func (p *page) reasonRows(s Summary) []row {
	reasons := tally{}
	for _, host := range s.Hosts {
		if host.Error != "" {
			reasons.add(host.Error, host.Name)
		}
	}
	var rows []row
	shown, rest := first(p, reasons.groups(), mostReasons)
	for _, reason := range shown {
		rows = append(rows, row{p.names(reason.Hosts), len(reason.Hosts), strings.Split(reason.Value, "\n")})
	}
	if len(rest) > 0 {
		rows = append(rows, row{subject: "Hosts with other reasons", hosts: countHosts(rest)})
	}
	return rows
}

func countHosts(groups []Group) int {
	count := 0
	for _, group := range groups {
		count += group.Count
	}
	return count
}

func (p *page) findingRows(s Summary) []row {
	var rows []row
	for _, found := range s.Findings {
		details := []string{"On " + p.names(found.Hosts)}
		shown, rest := first(p, found.Cases, mostCases)
		for i, c := range shown {
			details = append(details, p.describeCase(c, len(c.Hosts) < len(found.Hosts)))
			// Neighbouring cases with one fix have it once, after the last of them.
			if i+1 == len(shown) || shown[i+1].Fix != c.Fix {
				details = append(details, "Fix: "+c.Fix)
			}
		}
		if len(rest) > 0 {
			details = append(details, fmt.Sprintf("Other places or wordings: %d", len(rest)))
		}
		rows = append(rows, row{fmt.Sprint(found.Severity, " ", found.Code), len(found.Hosts), details})
	}
	return rows
}

func (p *page) describeCase(c Case, namesHosts bool) string {
	var where []string
	if c.File != "" {
		where = append(where, pos.Origin{File: c.File, Line: c.Line}.String())
	}
	if c.Join != "" {
		where = append(where, "in "+c.Join)
	}
	if namesHosts {
		where = append(where, "on "+p.names(c.Hosts))
	}
	if len(where) == 0 {
		return c.Message
	}
	return strings.Join(where, " ") + ": " + c.Message
}

func (p *page) versionRows(s Summary) []row {
	var rows []row
	for _, version := range s.Versions {
		versionRow := row{subject: version.Value, hosts: len(version.Hosts)}
		if len(s.Versions) > 1 {
			versionRow.details = []string{p.names(version.Hosts)}
		}
		rows = append(rows, versionRow)
	}
	return rows
}

func (p *page) differenceRows(differences []Difference) []row {
	var rows []row
	shown, rest := first(p, differences, mostDifferences)
	for _, difference := range shown {
		rows = append(rows, row{difference.Name, countHosts(difference.Values), p.describeValues(difference.Values)})
	}
	if len(rest) > 0 {
		rows = append(rows, row{subject: fmt.Sprintf("Other flags or fields that differ: %d", len(rest))})
	}
	return rows
}

// describeValues names the hosts of a rare value, and only counts those of a common one.
func (p *page) describeValues(values []Group) []string {
	var lines []string
	shown, rest := first(p, values, mostValues)
	for i, group := range shown {
		who := fmt.Sprint(group.Count, " hosts")
		if len(group.Hosts) > 0 && (i > 0 || group.Count <= mostNames || p.showsAll) {
			who = p.names(group.Hosts)
		}
		lines = append(lines, cmp.Or(group.Value, `""`)+" on "+who)
	}
	if len(rest) > 0 {
		lines = append(lines, fmt.Sprintf("Other values: %d (hosts: %d)", len(rest), countHosts(rest)))
	}
	return lines
}
