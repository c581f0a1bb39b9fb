// Package fleet sums up the results of many hosts or images. It is not part of the agent.
package fleet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const (
	summaryKind = "summary"
	// summaryVersion changes only if a field of Summary goes away or changes its meaning.
	summaryVersion = 1
)

// Summary describes a fleet. Its JSON names are a promise to users. A "host" in it may be an image too.
type Summary struct {
	Kind          string `json:"kind"`
	SchemaVersion int    `json:"schema_version"`
	ExitStatus    int    `json:"exit_status"`
	Hosts         []Host `json:"hosts"`
	// States has the names of the hosts in each state. A host may be in several.
	States      map[string][]string `json:"states"`
	Findings    []Finding           `json:"findings"`
	Versions    []Group             `json:"versions"`
	Differences []Difference        `json:"differences"`
}

// Host is the outcome for one member.
type Host struct {
	Member
	OS             string         `json:"os,omitempty"`
	KubeletVersion string         `json:"kubelet_version,omitempty"`
	Verdict        report.Verdict `json:"verdict"`
	Startup        report.Startup `json:"startup,omitempty"`
	ExitStatus     int            `json:"exit_status"`
	Error          string         `json:"error,omitempty"`
}

// Group is the hosts that share a value.
type Group struct {
	Value string `json:"value"`
	Count int    `json:"count"`
	// Hosts is empty for the great many that lack a rare setting.
	Hosts []string `json:"hosts"`
}

// Summarise sums up the members.
func Summarise(members []Member) Summary {
	members = slices.Clone(members)
	for i, member := range members {
		members[i].Result = member.Result.WithoutSecrets() // An earlier release hid less.
	}
	s := Summary{
		Kind:          summaryKind,
		SchemaVersion: summaryVersion,
		ExitStatus:    worstStatus(members),
		Hosts:         []Host{},
		States:        hostsByState(members),
		Findings:      findingsOf(members),
		Versions:      versionsOf(members),
		Differences:   differencesOf(members),
	}
	for _, member := range members {
		result := member.Result
		s.Hosts = append(s.Hosts, Host{
			Member:         member,
			OS:             systemOf(result),
			KubeletVersion: result.KubeletVersion,
			Verdict:        result.Verdict,
			Startup:        result.Startup,
			ExitStatus:     result.ExitStatus(),
			Error:          result.Error,
		})
	}
	return s
}

// worstStatus ranks the statuses as a single run does. A fleet of nobody has proved nothing, so it does not pass.
func worstStatus(members []Member) int {
	for _, status := range []int{report.ExitCouldNotRun, report.ExitFailed, report.ExitUnknown, report.ExitOK} {
		if slices.ContainsFunc(members, func(m Member) bool { return m.Result.ExitStatus() == status }) {
			return status
		}
	}
	return report.ExitCouldNotRun
}

// systemOf goes by the service manager for a result from before the field os existed.
func systemOf(result report.Result) string {
	byManager := map[string]string{
		"systemd": "linux", "openrc": "linux", "windows_service": "windows", "nssm": "windows",
	}
	return cmp.Or(result.OS, byManager[result.ServiceManager])
}

func versionsOf(members []Member) []Group {
	versions := tally{}
	for _, member := range members {
		if member.Result.Error == "" {
			versions.add(cmp.Or(member.Result.KubeletVersion, "unknown"), member.Name)
		}
	}
	return versions.groups()
}

// tally maps each value to the hosts that have it.
type tally map[string][]string

func (t tally) add(value, host string) { t[value] = append(t[value], host) }

// groups puts the commonest value first.
func (t tally) groups() []Group {
	groups := []Group{}
	for _, value := range slices.Sorted(maps.Keys(t)) {
		groups = append(groups, Group{Value: value, Count: len(t[value]), Hosts: t[value]})
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return b.Count - a.Count })
	return groups
}
