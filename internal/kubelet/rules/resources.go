package rules

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// entries refuses the keys of a map that are not allowed, and returns the paths of the others.
func (s *start) entries(path, keys string) (known []string) {
	allowed := strings.Fields(keys)
	for _, key := range s.config.Keys(path) {
		if entry := path + "." + key; slices.Contains(allowed, key) {
			known = append(known, entry)
		} else {
			s.add(s.fieldFault(fields{entry}, "kubelet does not know the key of %s.", s.name(entry)).
				CertainIf(s.minor <= tables.Newest).Fixf("Use one of %s.", strings.Join(allowed, ", ")))
		}
	}
	return known
}

func percentage(value string) (number float64, ok bool) {
	number, err := strconv.ParseFloat(strings.TrimRight(value, "%"), 64)
	return number, err == nil && strings.HasSuffix(value, "%")
}

func eviction(s *start) {
	const signals = `memory.available allocatableMemory.available nodefs.available nodefs.inodesFree imagefs.available
		imagefs.inodesFree containerfs.available containerfs.inodesFree pid.available`
	for _, field := range []string{"evictionHard", "evictionSoft"} {
		for _, path := range s.entries(field, signals) {
			share, isShare := percentage(s.config.Text(path))
			s.require(isShare && share >= 0 && share <= 100 || s.config.Amount(path) > 0,
				path, "a percentage, or a quantity above zero such as 100Mi")
		}
	}
	for _, path := range s.entries("evictionSoftGracePeriod", signals) {
		period, err := time.ParseDuration(s.config.Text(path))
		s.require(err == nil && period >= 0, path, "a duration such as 90s")
	}
	for _, path := range s.entries("evictionMinimumReclaim", signals) {
		share, isShare := percentage(s.config.Text(path))
		s.require(isShare && share > 0 || s.isQuantity(path), path, "a percentage above zero, or a quantity")
	}
	for _, signal := range s.config.Keys("evictionSoft") {
		soft := "evictionSoft." + signal
		period := "evictionSoftGracePeriod." + signal
		isOff := s.config.Text(soft) == "0%" || s.config.Text(soft) == "100%"
		if _, hasPeriod := s.config[period]; !hasPeriod && !isOff {
			s.add(s.fieldFault(fields{soft, period}, "%s has no grace period.", s.name(soft)).Fixf("Set %s.", period))
		}
	}
}

// isQuantity reports whether a field is a quantity that is not negative.
func (s *start) isQuantity(path string) bool {
	amount, ok := kubeletconfig.ParseQuantity(s.config.Text(path))
	return ok && amount >= 0
}

func reservations(s *start) {
	for _, field := range []string{"kubeReserved", "systemReserved"} {
		for _, path := range s.entries(field, "cpu memory ephemeral-storage pid") {
			isReplaced := path == field+".cpu" && s.isSet("reservedSystemCPUs")
			s.require(isReplaced || s.isQuantity(path), path, "a quantity such as 500m or 1Gi")
		}
	}
	_, isSize := kubeletconfig.ParseQuantity(s.text("containerLogMaxSize"))
	s.require(isSize, "containerLogMaxSize", "a quantity such as 10Mi")
	for _, path := range s.entries("qosReserved", "memory") {
		share, ok := percentage(s.config.Text(path))
		s.require(ok && share >= 0 && share <= 100, path, "a percentage")
	}
}

func reservedMemory(s *start) {
	isValid := true
	seen := map[string]bool{}
	for _, each := range kubeletconfig.Reservations(s.config["reservedMemory"].Value) {
		key := each.Node + ":" + each.Resource
		isMemory := each.Resource == "memory" || strings.HasPrefix(each.Resource, "hugepages-")
		isValid = isValid && isMemory && each.Amount != 0 && !seen[key]
		seen[key] = true
	}
	s.require(isValid, "reservedMemory", "amounts above zero of memory or hugepages, with each named once for a NUMA node")
}
