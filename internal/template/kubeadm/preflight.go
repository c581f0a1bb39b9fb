package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// IgnoresPreflight reports whether ignorePreflightErrors may name one of kubeadm's checks, such as Swap.
func (p *Prediction) IgnoresPreflight(check string) bool {
	if placeholder.Is(p.ignoredPreflight) {
		return true
	}
	return slices.ContainsFunc(p.ignoredPreflight.List(), func(item *yamltree.Node) bool {
		return strings.EqualFold(item.Str(), check) || strings.EqualFold(item.Str(), "all") || placeholder.Is(item)
	})
}
