package fleet

import (
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// Difference is a flag or a field that has several values among the hosts of one system.
type Difference struct {
	OS     string  `json:"os"`
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Values []Group `json:"values"`
}

// A source gives one kind of setting. Its function returns nil for a result that does not know them.
type source struct {
	kind string
	read func(report.Result) map[string]string
	// absent stands for the value of a setting that a result lacks.
	absent string
}

var sources = []source{
	{ofService, serviceSettings, notSet},
	{ofFlag, flagSettings, notSet},
	{ofField, fieldSettings, notSet},
	{ofField, driftSettings, notReported},
}

// differencesOf never compares Linux with Windows, because nearly every path differs between them.
func differencesOf(members []Member) []Difference {
	bySystem := map[string][]Member{}
	for _, member := range members {
		if member.Result.Error == "" {
			system := systemOf(member.Result)
			bySystem[system] = append(bySystem[system], member)
		}
	}
	differences := []Difference{}
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		for _, source := range sources {
			differences = append(differences, source.compare(system, bySystem[system])...)
		}
	}
	return differences
}

func (s source) compare(system string, members []Member) []Difference {
	var compared []string
	tallies := map[string]tally{}
	for _, member := range members {
		values := s.read(member.Result)
		if values != nil {
			compared = append(compared, member.Name)
		}
		for name, value := range values {
			if tallies[name] == nil {
				tallies[name] = tally{}
			}
			tallies[name].add(setting{s.kind, name}.mask(value), member.Name)
		}
	}
	var differences []Difference
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		values := tallies[name].mergedBy(setting{s.kind, name}.meaning)
		if groups := s.withLacking(values, compared); len(groups) > 1 {
			differences = append(differences, Difference{OS: system, Kind: s.kind, Name: name, Values: groups})
		}
	}
	return differences
}

// mergedBy puts the values of one meaning together, under the commonest spelling.
func (t tally) mergedBy(meaningOf func(string) string) tally {
	merged := tally{}
	spellings := map[string]string{}
	for _, group := range t.groups() {
		meaning := meaningOf(group.Value)
		if _, isKnown := spellings[meaning]; !isKnown {
			spellings[meaning] = group.Value
		}
		merged[spellings[meaning]] = append(merged[spellings[meaning]], group.Hosts...)
	}
	for _, hosts := range merged {
		slices.Sort(hosts)
	}
	return merged
}

// withLacking returns the groups of a setting's values, with one for those of the hosts that have no value.
func (s source) withLacking(values tally, hosts []string) []Group {
	const alwaysNamed = 100
	hasValue := map[string]bool{}
	for _, holders := range values {
		for _, host := range holders {
			hasValue[host] = true
		}
	}
	lacking := len(hosts) - len(hasValue)
	// If each host has a label of its own, to name the others each time would take memory for hosts times labels.
	if lacking > max(len(hasValue), alwaysNamed) {
		return slices.Insert(values.groups(), 0, Group{Value: s.absent, Count: lacking, Hosts: []string{}})
	}
	if lacking > 0 {
		values[s.absent] = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return hasValue[host] })
	}
	return values.groups()
}
