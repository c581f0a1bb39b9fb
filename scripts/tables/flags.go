package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// flag has the columns of tables.Flag.
type flag struct {
	Type  string
	Field string
	OS    string
}

var (
	// A flag's line in --help has its name, and then the name of its type unless it is a boolean.
	flagLine   = regexp.MustCompile(`(?m)^  (?:-\w, |    )--([\w-]+)(?: (\S+))?  `)
	loggedFlag = regexp.MustCompile(`FLAG: --([\w-]+)=`)
	cipherName = regexp.MustCompile(`\bTLS_\w+`)
)

// flagTypes translates the names that --help gives to types.
var flagTypes = map[string]string{
	"": "Bool", "string": "String", "strings": "List", "int32": "Int32", "int": "Int64", "duration": "Duration",
	"ip": "IP", "quantity": "Quantity", "mapStringString": "Pairs", "mapStringBool": "Gates", "Level": "Level",
	"colonSeparatedMultimapStringString": "Headers", "[]v1.Taint": "Taints", "reserved-memory": "Reservations",
	"pattern=N,...": "Modules", "version[=true]": "Version",
}

// readFlags takes the names from kubelet's log, because --help hides some, and the types from --help.
func readFlags(help, log string, known facts) (map[string]flag, error) {
	types := map[string]string{}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		types[match[1]] = flagTypes[match[2]]
	}
	found := map[string]flag{}
	for _, name := range firstGroups(loggedFlag, log) {
		entry := flag{Type: cmp.Or(known.FlagTypes[name], types[name]), Field: known.FlagFields[name]}
		if entry.Type == "" {
			return nil, fmt.Errorf("the type of --%s is new or hidden; add it to flagTypes or to facts.yaml", name)
		}
		if slices.Contains(known.LinuxFlags, name) {
			entry.OS = "linux"
		}
		found[name] = entry
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("kubelet logged no flags: %s", log)
	}
	for name, valueType := range known.WindowsFlags {
		found[name] = flag{Type: valueType, OS: "windows"}
	}
	return found, nil
}

func readCiphers(help string) map[string]struct{} {
	found := map[string]struct{}{}
	for _, name := range cipherName.FindAllString(help, -1) {
		found[name] = struct{}{}
	}
	return found
}
