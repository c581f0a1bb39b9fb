package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// internalNames are the fields that kubelet prints under another name than they have in a file.
var internalNames = map[string]string{"resolvConf": "ResolverConfig"}

// setByTheQuestion are the fields that startLog overrides. None of them has a default.
var setByTheQuestion = []string{"tlsCertFile", "tlsPrivateKeyFile", "logging.verbosity"}

// readDefaults takes the defaults from the configuration that kubelet logged.
func readDefaults(output string, fields map[string]field) error {
	_, printed, _ := strings.Cut(output, `"KubeletConfiguration" configuration=<`)
	decoder := json.NewDecoder(strings.NewReader(printed))
	decoder.UseNumber()
	var configuration map[string]any
	if err := decoder.Decode(&configuration); err != nil {
		return fmt.Errorf("kubelet printed no configuration: %w: %s", err, output)
	}
	for path, entry := range fields {
		if entry.Type != "Object" && !slices.Contains(setByTheQuestion, path) {
			entry.Default = spell(valueAt(configuration, path))
			fields[path] = entry
		}
	}
	return nil
}

func valueAt(value any, path string) any {
	if internal, ok := internalNames[path]; ok {
		path = internal
	}
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = nil
		for key, member := range object {
			if strings.EqualFold(key, name) {
				value = member
			}
		}
	}
	return value
}

// spell writes a value as a flag would have it.
func spell(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			parts = append(parts, spell(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+"="+spell(value[key]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ",")
}
