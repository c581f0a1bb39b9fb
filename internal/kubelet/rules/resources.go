package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// entries checks each key of a map. The function returns what the value should be, or "" if it is valid.
func (s start) entries(path, keys string, judge func(key, value string) string) []finding.Finding {
	allowed := strings.Fields(keys)
	var faults []finding.Finding
	for _, key := range s.config.Keys(path) {
		entry := path + "." + key
		if !slices.Contains(allowed, key) {
			fault := s.fieldFault([]string{entry}, fmt.Sprintf("kubelet does not know the key of %s.", s.name(entry)),
				"Use one of "+strings.Join(allowed, ", ")+".")
			fault = fault.CertainIf(s.minor <= tables.Newest)
			faults = append(faults, fault)
		} else if wanted := judge(key, s.config.Text(entry)); wanted != "" {
			faults = append(faults, s.valueFault(entry, wanted))
		}
	}
	return faults
}

func unless(isValid bool, wanted string) string {
	if isValid {
		return ""
	}
	return wanted
}

func percentage(value string) (number float64, ok bool) {
	number, err := strconv.ParseFloat(strings.TrimRight(value, "%"), 64)
	return number, err == nil && strings.HasSuffix(value, "%")
}

const signals = `memory.available allocatableMemory.available nodefs.available nodefs.inodesFree imagefs.available
	imagefs.inodesFree containerfs.available containerfs.inodesFree pid.available`

func eviction(s start) []finding.Finding {
	threshold := func(_, value string) string {
		share, isShare := percentage(value)
		amount, isAmount := kubeletconfig.ParseQuantity(value)
		return unless(isShare && share >= 0 && share <= 100 || isAmount && amount > 0,
			"a percentage, or a quantity above zero such as 100Mi")
	}
	reclaim := func(_, value string) string {
		share, isShare := percentage(value)
		amount, isAmount := kubeletconfig.ParseQuantity(value)
		return unless(isShare && share > 0 || isAmount && amount >= 0, "a percentage above zero, or a quantity")
	}
	grace := func(_, value string) string {
		period, err := time.ParseDuration(value)
		return unless(err == nil && period >= 0, "a duration such as 90s")
	}
	faults := slices.Concat(
		s.entries("evictionHard", signals, threshold),
		s.entries("evictionSoft", signals, threshold),
		s.entries("evictionSoftGracePeriod", signals, grace),
		s.entries("evictionMinimumReclaim", signals, reclaim),
	)
	for _, signal := range s.config.Keys("evictionSoft") {
		soft := "evictionSoft." + signal
		period := "evictionSoftGracePeriod." + signal
		isOff := s.config.Text(soft) == "0%" || s.config.Text(soft) == "100%"
		if _, hasPeriod := s.config[period]; !hasPeriod && !isOff {
			faults = append(faults, s.fieldFault([]string{soft, period},
				fmt.Sprintf("%s has no grace period.", s.name(soft)), fmt.Sprintf("Set %s.", period)))
		}
	}
	return faults
}

func reservations(s start) []finding.Finding {
	const resources = "cpu memory ephemeral-storage pid"
	reserved := func(key, value string) string {
		amount, ok := kubeletconfig.ParseQuantity(value)
		isReplaced := key == "cpu" && s.text("reservedSystemCPUs") != ""
		return unless(isReplaced || ok && amount >= 0, "a quantity such as 500m or 1Gi")
	}
	faults := slices.Concat(
		s.entries("kubeReserved", resources, reserved),
		s.entries("systemReserved", resources, reserved),
	)
	if _, ok := kubeletconfig.ParseQuantity(s.text("containerLogMaxSize")); !ok {
		faults = append(faults, s.valueFault("containerLogMaxSize", "a quantity such as 10Mi"))
	}
	return append(faults, s.entries("qosReserved", "memory", func(_, value string) string {
		share, ok := percentage(value)
		return unless(ok && share >= 0 && share <= 100, "a percentage")
	})...)
}

func reservedMemory(s start) []finding.Finding {
	seen := map[string]bool{}
	for _, item := range s.config.Items("reservedMemory") {
		reservation, _ := item.(map[string]any)
		limits, _ := reservation["limits"].(map[string]any)
		for _, resource := range slices.Sorted(maps.Keys(limits)) {
			amount, _ := kubeletconfig.ParseQuantity(member(limits, resource))
			key := strings.TrimLeft(member(item, "numaNode"), "0") + ":" + resource
			isMemory := resource == "memory" || strings.HasPrefix(resource, "hugepages-")
			if !isMemory || amount == 0 || seen[key] {
				return []finding.Finding{s.valueFault("reservedMemory",
					"amounts above zero of memory or hugepages, with each named once for a NUMA node")}
			}
			seen[key] = true
		}
	}
	return nil
}
