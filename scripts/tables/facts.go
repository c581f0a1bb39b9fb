package main

import (
	_ "embed"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed facts.yaml
var factsFile string

// facts is facts.yaml, which explains each part.
type facts struct {
	FlagFields   map[string]string `yaml:"flag_fields"`
	FlagTypes    map[string]string `yaml:"flag_types"`
	LinuxFlags   []string          `yaml:"linux_flags"`
	WindowsFlags map[string]string `yaml:"windows_flags"`
	OldFlags     map[int][]string  `yaml:"old_flags"`
	Releases     []releaseFacts
}

type releaseFacts struct {
	Minor        int
	Module       string
	Real         bool
	FlagTypes    map[string]string `yaml:"flag_types"`
	RemovedFlags []string          `yaml:"removed_flags"`
	Defaults     map[string]string
	Gates        map[string][]string
	RemovedGates []string          `yaml:"removed_gates"`
	GateNeeds    map[string]string `yaml:"gate_needs"`
}

// gateStates are the headings under which the facts list gates.
var gateStates = map[string]gate{
	"alpha":       {Stage: "Alpha"},
	"beta_off":    {Stage: "Beta"},
	"beta_on":     {Stage: "Beta", Default: true},
	"settled_off": {Stage: "Settled"},
	"settled_on":  {Stage: "Settled", Default: true},
	"locked_off":  {Stage: "Settled", Locked: true},
	"locked_on":   {Stage: "Settled", Locked: true, Default: true},
}

func readFacts() (facts, error) {
	var known facts
	decoder := yaml.NewDecoder(strings.NewReader(factsFile))
	decoder.KnownFields(true)
	err := decoder.Decode(&known)
	return known, err
}

// apply adds the facts about one release. A fact about a name that the release lacks is a mistake in the file.
func (r *release) apply(source releaseFacts) error {
	for heading, names := range source.Gates {
		state, ok := gateStates[heading]
		if !ok {
			return fmt.Errorf("facts.yaml has the unknown heading %s", heading)
		}
		for _, name := range names {
			state.Needs = r.gates[name].Needs
			r.gates[name] = state
		}
	}
	for name, needs := range source.GateNeeds {
		entry, ok := r.gates[name]
		if !ok {
			return fmt.Errorf("facts.yaml gives needs to the unknown gate %s", name)
		}
		entry.Needs = needs
		r.gates[name] = entry
	}
	for name, valueType := range source.FlagTypes {
		entry, ok := r.flags[name]
		if !ok {
			return fmt.Errorf("facts.yaml gives a type to the unknown flag %s", name)
		}
		entry.Type = valueType
		r.flags[name] = entry
	}
	for path, value := range source.Defaults {
		entry, ok := r.fields[path]
		if !ok {
			return fmt.Errorf("facts.yaml gives a default to the unknown field %s", path)
		}
		entry.Default = value
		r.fields[path] = entry
	}
	if err := remove(r.flags, source.RemovedFlags); err != nil {
		return err
	}
	return remove(r.gates, source.RemovedGates)
}

func remove[Row any](rows map[string]Row, names []string) error {
	for _, name := range names {
		if _, ok := rows[name]; !ok {
			return fmt.Errorf("facts.yaml removes %s, which is not there", name)
		}
		delete(rows, name)
	}
	return nil
}
