package flags

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Settings is what a command line means. Each flag has its value under the key "". A flag whose repeats merge has its
// keys and values instead. A flag whose repeats append also has each item as a key, so that an item is quick to find.
type Settings map[string]map[string]string

// Meaning applies kubelet's rules for repeated flags.
func Meaning(argv []string) Settings { return MeaningOf(Parse(argv)) }

// MeaningOf is Meaning for arguments that have been parsed already.
func MeaningOf(parsed []Flag) Settings {
	settings := Settings{}
	lists := map[string][]string{}
	for _, flag := range parsed {
		if settings[flag.Name] == nil {
			settings[flag.Name] = map[string]string{}
		}
		flag.addTo(settings[flag.Name])
		if flag.appends() {
			lists[flag.Name] = append(lists[flag.Name], flag.Value)
		}
	}
	for name, values := range lists {
		settings[name][""] = strings.Join(values, ",")
	}
	return settings
}

// appends reports whether a repeat of the flag adds to a list. Stray words are gathered in the same way.
func (f Flag) appends() bool {
	valueType := typeOf(f.Name)
	return f.Name == "" || valueType == tables.List || valueType == tables.Reservations || valueType == tables.Headers
}

// Parts returns the keys and values that the flag adds to its Settings.
func (f Flag) Parts() map[string]string {
	parts := map[string]string{}
	f.addTo(parts)
	return parts
}

func (f Flag) addTo(parts map[string]string) {
	addPair := func(pair string) {
		if at := strings.IndexAny(pair, "=<"); at >= 0 {
			parts[strings.TrimSpace(pair[:at])] = strings.TrimSpace(pair[at+1:])
		} else if pair != "" {
			parts[strings.TrimSpace(pair)] = ""
		}
	}
	valueType := typeOf(f.Name)
	switch {
	case f.appends():
		for item := range strings.FieldsFuncSeq(f.Value, func(r rune) bool { return r == ',' }) {
			parts[item] = ""
		}
	case slices.Contains([]tables.Type{tables.Pairs, tables.Labels, tables.Gates, tables.Thresholds}, valueType):
		for pair := range strings.SplitSeq(f.Value, ",") {
			addPair(pair)
		}
	case valueType == tables.OnePair:
		addPair(f.Value)
	case valueType == tables.Bool:
		parts[""] = f.Value
		if on, err := strconv.ParseBool(f.Value); err == nil {
			parts[""] = strconv.FormatBool(on)
		}
	default:
		parts[""] = f.Value
	}
}

// Value returns a flag's effective value, or "".
func (s Settings) Value(name string) string { return s[name][""] }

// Has reports whether the flag is given at all.
func (s Settings) Has(name string) bool { return s[name] != nil }

// Includes reports whether everything that the flag asks for is in effect.
func (s Settings) Includes(flag Flag) bool {
	if !s.Has(flag.Name) {
		return false
	}
	parts := flag.Parts()
	for key, value := range parts {
		if actual, ok := s[flag.Name][key]; !ok || actual != value {
			return false
		}
	}
	if flag.appends() && len(parts) != 1 {
		// Several items must also be together and in the same order.
		return strings.Contains(","+s.Value(flag.Name)+",", ","+flag.Value+",")
	}
	return true
}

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
		flag.addTo(parts)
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
