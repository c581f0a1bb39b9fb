package kubeletconfig

import (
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
	field.Type = meantType(field)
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

// meantType corrects the type of the fields that kubelet declares as text and parses later.
func meantType(field tables.Field) tables.Type {
	switch field.Name {
	case "containerLogMaxSize", "evictionHard.*", "evictionSoft.*", "evictionMinimumReclaim.*", "kubeReserved.*",
		"systemReserved.*", "qosReserved.*":
		return tables.Quantity
	case "evictionSoftGracePeriod.*":
		return tables.Duration
	}
	return field.Type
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
