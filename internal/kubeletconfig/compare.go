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
	actual, meant := n.Effective, maps.Clone(expected)
	meant.addEvictionDefaults(n.windows)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(actual))
	slices.Sort(paths)
	var differences []Difference
	for _, path := range slices.Compact(paths) {
		if meant.Meaning(path) == actual.Meaning(path) {
			continue
		}
		_, stated := expected[path]
		differences = append(differences, Difference{path, expected.show(path), actual.show(path), stated, actual.source(path)})
	}
	return differences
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
