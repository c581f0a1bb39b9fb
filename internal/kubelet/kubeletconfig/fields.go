package kubeletconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// fieldAt describes the field at a path, which may end in a key of a map. An unknown path has the type Unknown.
func fieldAt(path string) tables.Field {
	row := rowOf(path)
	field, ok := tables.Fields().Find(row, tables.NewestReal)
	if !ok {
		field, _ = tables.Fields().Latest(row)
	}
	// kubelet declares these as text, and parses them later.
	switch field.Name {
	case "containerLogMaxSize", "evictionHard.*", "evictionSoft.*", "evictionMinimumReclaim.*", "kubeReserved.*",
		"systemReserved.*", "qosReserved.*":
		field.Type = tables.Quantity
	case "evictionSoftGracePeriod.*":
		field.Type = tables.Duration
	}
	return field
}

// rowOf replaces a map's key in a path with the "*" that stands for it in the table. A key may have dots of its own.
func rowOf(path string) string {
	if _, isRow := tables.Fields().Latest(path); isRow {
		return path
	}
	for at, char := range path {
		if char != '.' {
			continue
		}
		parent, known := tables.Fields().Latest(path[:at])
		switch {
		case !known:
			return path
		case parent.Type == tables.Pairs && strings.HasSuffix(path, "[]"):
			return path[:at] + ".*[]"
		case parent.Type == tables.Pairs:
			return path[:at] + ".*"
		}
	}
	return path
}

// IsNodeSpecific reports whether a field rightly differs between a cluster's nodes.
func IsNodeSpecific(path string) bool {
	return slices.Contains([]string{"address", "containerRuntimeEndpoint", "healthzBindAddress", "imageServiceEndpoint",
		"podCIDR", "providerID", "registerWithTaints", "resolvConf", "tlsCertFile", "tlsPrivateKeyFile"}, path)
}

// IsWindowsSpecific reports whether kubeadm or the service adapts a field on Windows nodes.
func IsWindowsSpecific(path string) bool {
	return slices.Contains([]string{"authentication.x509.clientCAFile", "cgroupDriver", "cgroupsPerQOS",
		"enforceNodeAllocatable", "staticPodPath"}, path)
}

// Describe says what a value of a type looks like.
func Describe(valueType tables.Type) string { return cmp.Or(descriptions[valueType], "a single value") }

var descriptions = [tables.Version + 1]string{
	tables.Bool:         "true or false",
	tables.Int32:        "a whole number",
	tables.Int64:        "a whole number",
	tables.Level:        "a whole number",
	tables.Float:        "a number",
	tables.Duration:     "a duration such as 30s",
	tables.TimeSpan:     "a duration such as 30s",
	tables.List:         "a list",
	tables.Object:       "a mapping",
	tables.Pairs:        "a mapping, which in a flag is key=value",
	tables.OnePair:      "a mapping, which in a flag is key=value",
	tables.Quantity:     "a quantity such as 100Mi",
	tables.IP:           "an IP address",
	tables.Thresholds:   "like memory.available<100Mi,nodefs.available<10%",
	tables.Gates:        "like GateA=true,GateB=false",
	tables.Headers:      "like name:value,name:value",
	tables.Taints:       "like key=value:NoSchedule,key:NoExecute",
	tables.Reservations: "like 0:memory=1Gi;1:memory=1Gi",
	tables.Modules:      "like pattern=2,pattern=4",
}
