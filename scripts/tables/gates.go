package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// gate is a feature gate in one release.
type gate struct {
	// State is one of the letters of tables.gateHistory.
	State string
	Needs string
}

var (
	gateLine    = regexp.MustCompile(`(\w+)=true\|false \((ALPHA|BETA) - default=(true|false)\)`)
	unknownGate = regexp.MustCompile(`unrecognized feature gate: (\w+)`)
	lockedGate  = regexp.MustCompile(`cannot set feature gate (\w+) to \w+, feature is locked`)
)

func inState(capital string, isOn bool) gate {
	if isOn {
		return gate{State: capital}
	}
	return gate{State: strings.ToLower(capital)}
}

// readGates takes the alpha and beta gates from --help. It omits the rest, so kubelet is asked about each name that
// could be one.
func readGates(program kubelet, help string, previous map[string]gate) (map[string]gate, error) {
	found := map[string]gate{}
	for _, match := range gateLine.FindAllStringSubmatch(help, -1) {
		found[match[1]] = inState(match[2][:1], match[3] == "true")
	}
	listed := slices.Collect(maps.Keys(found))
	candidates, err := namesNear(string(program), listed)
	if err != nil {
		return nil, err
	}
	candidates = slices.AppendSeq(candidates, maps.Keys(previous))
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return slices.Contains(listed, name) })
	slices.Sort(candidates)

	canBeOn, lockedOff, err := trySetting(program, slices.Compact(candidates), true)
	if err != nil {
		return nil, err
	}
	_, lockedOn, err := trySetting(program, slices.Concat(canBeOn, listed), false)
	if err != nil {
		return nil, err
	}
	for _, name := range canBeOn {
		// kubelet does not show the default of such a gate. The facts correct it where it is not the last one seen.
		found[name] = inState("S", strings.ContainsAny(previous[name].State, "ABSL"))
	}
	for _, name := range lockedOff {
		found[name] = inState("L", false)
	}
	for _, name := range lockedOn {
		found[name] = inState("L", true)
	}
	return found, nil
}

// trySetting gives all the gates one value, and drops those that kubelet complains of until it takes the rest.
func trySetting(program kubelet, names []string, value bool) (accepted, locked []string, err error) {
	accepted = slices.Clone(names)
	for {
		settings := strings.Join(accepted, fmt.Sprintf("=%t,", value)) + fmt.Sprintf("=%t", value)
		// The label is refused straight after the gates are read, so kubelet goes no further.
		output, err := program.run("--feature-gates="+settings, "--node-labels=kubernetes.io/stop=here")
		if err != nil {
			return nil, nil, err
		}
		if strings.Contains(output, "failed to validate kubelet flags") {
			return accepted, locked, nil
		}
		newlyLocked := firstGroups(lockedGate, output)
		refused := slices.Concat(newlyLocked, firstGroups(unknownGate, output))
		if len(refused) == 0 {
			return nil, nil, fmt.Errorf("kubelet gave an unexpected answer: %s", output)
		}
		locked = append(locked, newlyLocked...)
		accepted = slices.DeleteFunc(accepted, func(name string) bool { return slices.Contains(refused, name) })
	}
}

func firstGroups(pattern *regexp.Regexp, text string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}
