package flags

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Flag is one flag as kubelet reads it, or a stray word if Name is empty.
type Flag struct {
	Name  string // without dashes in front, and with "-" for "_"
	Value string
	Index int      // of its first argument
	Args  []string // one, or two for "--name value"
}

func (f Flag) String() string { return strings.Join(f.Args, " ") }

// Parse groups arguments into flags as kubelet does.
func Parse(argv []string) []Flag {
	var parsed []Flag
	flagsEnded := false
	for i := 0; i < len(argv); i++ {
		arg := argv[i]
		flagsEnded = flagsEnded || arg == "--"
		name, value, hasValue := cutFlag(arg)
		if flagsEnded || name == "" {
			parsed = append(parsed, Flag{Value: arg, Index: i, Args: argv[i : i+1]})
			continue
		}
		first := i
		if !hasValue {
			value = "true"
			if i+1 < len(argv) && takesNext(name, argv[i+1]) {
				i++
				value = argv[i]
			}
		}
		parsed = append(parsed, Flag{Name: name, Value: value, Index: first, Args: argv[first : i+1]})
	}
	return parsed
}

func cutFlag(arg string) (name, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, hasValue = strings.Cut(long, "=")
		return strings.ReplaceAll(name, "_", "-"), value, hasValue
	}
	// Of the one-letter forms, only -v means anything to a service.
	if level, ok := strings.CutPrefix(arg, "-v"); ok {
		return "v", strings.TrimPrefix(level, "="), level != ""
	}
	return "", "", false
}

// takesNext guesses only for flags that are newer than the tables.
func takesNext(name, next string) bool {
	return valued[name] || !boolean[name] && !strings.HasPrefix(next, "-")
}

// LacksValue reports whether the flag needs a value and was given none of its own.
func (f Flag) LacksValue() bool {
	if len(f.Args) == 2 {
		return strings.HasPrefix(f.Value, "--")
	}
	_, _, hasValue := cutFlag(f.Args[0])
	return valued[f.Name] && !hasValue
}

// HoldsAnother reports whether a second flag is inside this one's argument, after a space of any kind.
func (f Flag) HoldsAnother() bool {
	words := strings.Fields(f.Args[len(f.Args)-1])
	return len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool {
		name, _, _ := cutFlag(word)
		return IsKnown(name)
	})
}

// OnlyAsks reports whether the flag makes kubelet print an answer and exit.
func (f Flag) OnlyAsks() bool {
	return (f.Name == "help" || f.Name == "version") && f.Value != "false"
}

// OnlyAsk reports whether any of the arguments does.
func OnlyAsk(argv []string) bool { return slices.ContainsFunc(Parse(argv), Flag.OnlyAsks) }

// parts splits a flag into the settings that a later flag can replace one by one.
func (f Flag) parts() map[string]string {
	if boolean[f.Name] {
		if b, err := strconv.ParseBool(f.Value); err == nil {
			return map[string]string{"": strconv.FormatBool(b)}
		}
	}
	if !mergedByKey[f.Name] {
		return map[string]string{"": f.Value}
	}
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(f.Value, ",") {
		if at := strings.IndexAny(pair, "=<"); at >= 0 {
			pairs[strings.TrimSpace(pair[:at])] = strings.TrimSpace(pair[at+1:])
		} else if pair != "" {
			pairs[pair] = ""
		}
	}
	return pairs
}

// Settings is a command line's meaning: for each flag, its value under the key
// "", or its key and value pairs if kubelet merges repeats of it.
type Settings map[string]map[string]string

// Meaning applies kubelet's rules for repeated flags.
func Meaning(argv []string) Settings {
	settings := Settings{}
	lists := map[string][]string{}
	for _, flag := range Parse(argv) {
		if flag.Name == "" || appended[flag.Name] {
			lists[flag.Name] = append(lists[flag.Name], flag.Value)
			continue
		}
		if settings[flag.Name] == nil {
			settings[flag.Name] = map[string]string{}
		}
		maps.Copy(settings[flag.Name], flag.parts())
	}
	for name, values := range lists {
		settings[name] = map[string]string{"": strings.Join(values, ",")}
	}
	return settings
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
	if flag.Name == "" || appended[flag.Name] {
		return strings.Contains(","+s.Value(flag.Name)+",", ","+flag.Value+",")
	}
	for key, value := range flag.parts() {
		if actual, ok := s[flag.Name][key]; !ok || actual != value {
			return false
		}
	}
	return true
}

// Equivalent reports whether kubelet would read two command lines alike.
func Equivalent(a, b []string) bool {
	return maps.EqualFunc(Meaning(a), Meaning(b), maps.Equal)
}

// Overrides maps the Index of each flag that loses a value to the later flag that wins.
func Overrides(parsed []Flag) map[int]Flag {
	type setting struct{ name, key string }
	type winner struct {
		flag  Flag
		value string
	}
	last := map[setting]winner{}
	overrides := map[int]Flag{}
	for _, flag := range slices.Backward(parsed) {
		if flag.Name == "" || appended[flag.Name] {
			continue
		}
		parts := flag.parts()
		for _, key := range slices.Sorted(maps.Keys(parts)) {
			if later, ok := last[setting{flag.Name, key}]; !ok {
				last[setting{flag.Name, key}] = winner{flag, parts[key]}
			} else if later.value != parts[key] {
				overrides[flag.Index] = later.flag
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
		if available[arg]--; available[arg] < 0 {
			missing = append(missing, arg)
		}
	}
	return missing
}
