package flags

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Settings is what a command line means. Each flag has its value under the key "". A flag whose repeats merge has its
// keys and values instead. A flag whose repeats append also has each item as a key, so that an item is quick to find.
type Settings map[string]map[string]string

// Meaning applies kubelet's rules for repeated flags.
func Meaning(argv []string) Settings {
	settings := Settings{}
	lists := map[string][]string{}
	for flag := range each(argv) {
		if settings[flag.Name] == nil {
			settings[flag.Name] = map[string]string{}
		}
		flag.AddTo(settings[flag.Name])
		if flag.appends() {
			lists[flag.Name] = append(lists[flag.Name], flag.Value)
		}
	}
	for name, values := range lists {
		settings[name][""] = strings.Join(values, ",")
	}
	return settings
}

// MeaningOf is Meaning for some flags only. It is much cheaper where there are many others.
func MeaningOf(argv []string, names ...string) Settings {
	var named []string
	for flag := range each(argv) {
		if slices.Contains(names, flag.Name) {
			named = append(named, "--"+flag.Name+"="+flag.Value)
		}
	}
	return Meaning(named)
}

// appends reports whether a repeat of the flag adds to a list. Stray words are gathered in the same way.
func (f Flag) appends() bool {
	valueType := typeOf(f.Name)
	return f.Name == "" || valueType == tables.List || valueType == tables.Reservations || valueType == tables.Headers
}

// AddTo adds the flag's keys and values to its part of the Settings.
func (f Flag) AddTo(parts map[string]string) {
	if f.appends() {
		for item := range strings.SplitSeq(f.Value, ",") {
			if item != "" {
				parts[item] = ""
			}
		}
		return
	}
	switch typeOf(f.Name) {
	case tables.Pairs, tables.Labels, tables.Gates, tables.Thresholds:
		for pair := range strings.SplitSeq(f.Value, ",") {
			addPair(parts, pair)
		}
	case tables.OnePair:
		addPair(parts, f.Value)
	case tables.Bool:
		parts[""] = f.Value
		if on, err := strconv.ParseBool(f.Value); err == nil {
			parts[""] = strconv.FormatBool(on)
		}
	default:
		parts[""] = f.Value
	}
}

func addPair(parts map[string]string, pair string) {
	if at := strings.IndexAny(pair, "=<"); at >= 0 {
		parts[strings.TrimSpace(pair[:at])] = strings.TrimSpace(pair[at+1:])
	} else if pair != "" {
		parts[strings.TrimSpace(pair)] = ""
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
	parts := map[string]string{}
	flag.AddTo(parts)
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
