package kubeletconfig

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// membersOf lists the members of a field in which order means nothing. They are spelt alike whether a file or a flag
// gave them.
func membersOf(path string, value any) (members []string, isUnordered bool) {
	switch path {
	case "allowedUnsafeSysctls", "enforceNodeAllocatable":
		return words(value), true
	case "reservedSystemCPUs":
		return cpus(value), true
	case "reservedMemory":
		return reservations(value), true
	}
	return nil, false
}

func words(value any) []string {
	return strings.FieldsFunc(scalarText(value), func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

// cpus spells out ranges such as 0-3. A range that is larger than any machine stays as it is.
func cpus(value any) []string {
	const mostCPUs = 8192
	var members []string
	for _, word := range words(value) {
		from, to, _ := strings.Cut(word, "-")
		first, _ := strconv.Atoi(from)
		last, err := strconv.Atoi(to)
		if err != nil || last > mostCPUs || len(members) > mostCPUs {
			members = append(members, "cpu"+word)
			continue
		}
		for cpu := first; cpu <= last; cpu++ {
			members = append(members, fmt.Sprint("cpu", cpu))
		}
	}
	return members
}

// reservations reads a file's list, or a flag's 0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi.
func reservations(value any) []string {
	var members []string
	add := func(node, resource string, amount any) {
		quantity := canonical(scalarText(amount), tables.Quantity)
		members = append(members, node+":"+resource+"="+quantity)
	}
	items, isList := value.([]any)
	for _, item := range items {
		reservation, _ := item.(map[string]any)
		limits, _ := reservation["limits"].(map[string]any)
		for resource, amount := range limits {
			add(cmp.Or(scalarText(reservation["numaNode"]), "0"), resource, amount)
		}
	}
	if isList {
		return members
	}
	node := ""
	for _, word := range words(value) {
		if next, rest, found := strings.Cut(word, ":"); found {
			node = next
			word = rest
		}
		resource, amount, _ := strings.Cut(word, "=")
		add(node, resource, amount)
	}
	return members
}
