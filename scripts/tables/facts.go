package main

import (
	_ "embed"
	"errors"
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

// gateStates has the state for each of the headings under which the facts list gates.
var gateStates = map[string]string{
	"alpha": "a", "beta_off": "b", "beta_on": "B", "settled_off": "s", "settled_on": "S", "locked_off": "l",
	"locked_on": "L",
}

func readFacts() (facts, error) {
	var known facts
	decoder := yaml.NewDecoder(strings.NewReader(factsFile))
	decoder.KnownFields(true)
	err := decoder.Decode(&known)
	return known, err
}

// apply adds the facts about one release.
func (r *release) apply(source releaseFacts) error {
	for heading, names := range source.Gates {
		if gateStates[heading] == "" {
			return fmt.Errorf("facts.yaml has the unknown heading %s", heading)
		}
		for _, name := range names {
			r.gates[name] = gate{gateStates[heading], r.gates[name].Needs}
		}
	}
	return errors.Join(
		change(r.gates, source.GateNeeds, func(row *gate, needs string) { row.Needs = needs }),
		change(r.flags, source.FlagTypes, func(row *flag, valueType string) { row.Type = valueType }),
		change(r.fields, source.Defaults, func(row *field, value string) { row.Default = value }),
		remove(r.flags, source.RemovedFlags),
		remove(r.gates, source.RemovedGates),
	)
}

// change applies facts to rows. A fact about a name that the release lacks is a mistake in the file.
func change[Row any](rows map[string]Row, facts map[string]string, apply func(*Row, string)) error {
	for name, fact := range facts {
		row, ok := rows[name]
		if !ok {
			return fmt.Errorf("facts.yaml changes %s, which is not there", name)
		}
		apply(&row, fact)
		rows[name] = row
	}
	return nil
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
