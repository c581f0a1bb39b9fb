package flags

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// typeOf returns the type of a flag's value in the last release that has the flag.
func typeOf(name string) tables.Type {
	flag, _ := tables.Flags().Latest(name)
	return flag.Type
}

func needsValue(name string) bool {
	valueType := typeOf(name)
	return valueType != tables.Unknown && valueType != tables.Bool && valueType != tables.Version
}

// IsKnown reports whether some release of kubelet has a setting of this name. --help and --version are not settings.
func IsKnown(name string) bool {
	_, known := tables.Flags().Latest(name)
	return known && name != "version" && name != "help"
}

// RemovedIn returns the minor release that dropped a flag, or 0.
func RemovedIn(name string) int { return tables.Flags().RemovedIn(name) }

// AppliesAtRegistration reports whether a flag shapes the Node only when kubelet first creates it.
func AppliesAtRegistration(name string) bool {
	return name == "register-with-taints" || name == "node-labels" || name == "cloud-provider" || name == "provider-id"
}

// BelongsToNode reports whether a flag's value differs from node to node, so that an image should leave it to kubeadm.
func BelongsToNode(name string) bool {
	return name == "register-with-taints" || name == "cloud-provider" || name == "node-ip" || name == "provider-id"
}
