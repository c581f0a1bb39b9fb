package kubeletconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Difference is one field that two configurations read differently.
type Difference struct {
	Path             string
	Expected, Actual string
	// Stated is false if the expected configuration leaves the field out.
	Stated bool
	Source Setting
}

// Compare lists the fields whose meanings differ, in path order.
func (n Node) Compare(expected Config) []Difference {
	actual := n.Effective
	paths := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(actual))
	slices.Sort(paths)
	var differences []Difference
	for _, path := range slices.Compact(paths) {
		if n.meaning(expected, path) == n.meaning(actual, path) {
			continue
		}
		_, stated := expected[path]
		differences = append(differences, Difference{path, expected.show(path), actual.show(path), stated, actual.source(path)})
	}
	return differences
}

var (
	linuxEviction = Config{"evictionHard.memory.available": {Value: "100Mi"}, "evictionHard.nodefs.available": {Value: "10%"},
		"evictionHard.imagefs.available": {Value: "15%"}, "evictionHard.nodefs.inodesFree": {Value: "5%"}, "evictionHard.imagefs.inodesFree": {Value: "5%"}}
	windowsEviction = Config{"evictionHard.memory.available": {Value: "500Mi"}, "evictionHard.nodefs.available": {Value: "10%"},
		"evictionHard.imagefs.available": {Value: "15%"}}
)

// meaning adds evictionHard's defaults, which hold only while no threshold is set, unless they are merged.
func (n Node) meaning(c Config, path string) string {
	defaults := linuxEviction
	if n.windows {
		defaults = windowsEviction
	}
	_, hasDefault := defaults[path]
	if _, isSet := c[path]; isSet || !hasDefault {
		return c.Meaning(path)
	}
	for other := range c {
		if isWithin(other, "evictionHard") && c.Meaning("mergeDefaultEvictionSettings") != "true" {
			return ""
		}
	}
	return defaults.Meaning(path)
}

// source also finds the flag that wiped out a key by replacing its whole field.
func (c Config) source(path string) Setting {
	if setting, ok := c[path]; ok {
		return setting
	}
	top, _, _ := strings.Cut(path, ".")
	for _, sibling := range slices.Sorted(maps.Keys(c)) {
		if fields[top].valueType == pairs && isWithin(sibling, top) && c[sibling].Flag != "" {
			return c[sibling]
		}
	}
	return Setting{}
}

func (c Config) show(path string) string {
	setting, ok := c[path]
	switch fallback := fieldAt(path).fallback; {
	case strings.HasPrefix(path, "staticPodURLHeader") && ok:
		return "(hidden)" // These carry credentials.
	case ok && scalarText(setting.Value) == "":
		return `""`
	case ok:
		return scalarText(setting.Value)
	case fallback != "":
		return fmt.Sprintf("unset (%s)", fallback)
	}
	return "unset"
}
