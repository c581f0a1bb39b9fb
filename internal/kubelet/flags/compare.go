package flags

import (
	"maps"
	"slices"
)

// Equivalent reports whether kubelet would read two command lines alike.
func Equivalent(a, b []string) bool {
	return maps.EqualFunc(Meaning(a), Meaning(b), maps.Equal)
}

// Overrides maps the Index of each flag that loses a value to the last flag that takes one from it.
func Overrides(parsed []Flag) map[int]Flag {
	type setting struct{ name, key string }
	type winner struct {
		flag  *Flag
		value string
	}
	winners := make(map[setting]winner, len(parsed))
	overrides := map[int]Flag{}
	parts := map[string]string{}
	for i, flag := range slices.Backward(parsed) {
		if flag.appends() {
			continue
		}
		clear(parts)
		flag.AddTo(parts)
		for key, value := range parts {
			later, setLater := winners[setting{flag.Name, key}]
			if !setLater {
				winners[setting{flag.Name, key}] = winner{&parsed[i], value}
			} else if later.value != value && later.flag.Index > overrides[flag.Index].Index {
				overrides[flag.Index] = *later.flag
			}
		}
	}
	return overrides
}

// Missing returns the arguments of want that got lacks, counting repeats.
func Missing(want, got []string) []string {
	available := map[string]int{}
	for _, arg := range got {
		available[arg]++
	}
	var missing []string
	for _, arg := range want {
		available[arg]--
		if available[arg] < 0 {
			missing = append(missing, arg)
		}
	}
	return missing
}
