package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// ClusterAPITaint is the taint that Cluster API gives to every worker.
const ClusterAPITaint = "node.cluster.x-k8s.io/uninitialized:NoSchedule"

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// taintsForFlag returns the taints that kubeadm passes to kubelet. A control plane gets its own through the API.
func (p *predictor) taintsForFlag(extra []Argument) []string {
	var taints []string
	for _, item := range p.findings.field(p.registration, "taints", yamltree.List).List() {
		if p.findings.expect(item, yamltree.Mapping, "An item of taints") != nil {
			taints = append(taints, p.Hide(taintText(item)))
		}
	}
	if p.machine.Role != Worker {
		p.APITaints = taints
		// An empty list means no taint, and a missing one means the default.
		if p.registration.Get("taints").Is(yamltree.Null) {
			p.APITaints = []string{controlPlaneLabel + ":NoSchedule"}
		}
		p.APILabels = map[string]string{
			controlPlaneLabel: "",
			"node.kubernetes.io/exclude-from-external-load-balancers": "",
		}
		return nil
	}
	if p.object.isClusterAPI() && !slices.ContainsFunc(taints, isClusterAPITaint) {
		taints = append(taints, ClusterAPITaint)
	}
	if argument, found := lastNamed(extra, "register-with-taints"); found {
		p.noteDiscarded(taints, argument)
	}
	return taints
}

// isClusterAPITaint compares as Cluster API does, by the key and the effect.
func isClusterAPITaint(taint string) bool {
	key, effect, _ := strings.Cut(ClusterAPITaint, ":")
	return taint == ClusterAPITaint || strings.HasPrefix(taint, key+"=") && strings.HasSuffix(taint, ":"+effect)
}

// taintText writes a taint as kubelet's flag has it.
func taintText(item *yamltree.Node) string {
	taint := item.Str("key")
	if item.Str("value") != "" {
		taint += "=" + item.Str("value")
	}
	if item.Str("value") != "" || item.Str("effect") != "" {
		taint += ":" + item.Str("effect")
	}
	return taint
}

// mayBeAmong reports whether a list of taints could have the taint once the placeholders of both are filled in.
func mayBeAmong(taint, list string) bool {
	keyOf := func(taint string) string { return taint[:strings.IndexAny(taint+":", "=:")] }
	if placeholder.In(keyOf(taint)) {
		return true
	}
	isPartlyKnown := placeholder.In(taint)
	for other := range strings.SplitSeq(list, ",") {
		if placeholder.In(keyOf(other)) || keyOf(other) == keyOf(taint) && (isPartlyKnown || placeholder.In(other)) {
			return true
		}
	}
	return false
}

func (p *predictor) noteDiscarded(taints []string, argument Argument) {
	kept := map[string]bool{}
	for taint := range strings.SplitSeq(argument.Value, ",") {
		kept[strings.Replace(taint, "=:", ":", 1)] = true
	}
	discards := func(format string, taints ...string) finding.Finding {
		return finding.TaintsDiscarded.
			At(argument.Origin, "The extra argument register-with-taints discards "+format, strings.Join(taints, ", ")).
			Fixf("Move its taints to nodeRegistration.taints, and remove the extra argument.")
	}
	var lost, mayBeLost []string
	for _, taint := range taints {
		switch {
		case kept[taint]:
		case isClusterAPITaint(taint):
			p.findings.add(discards("Cluster API's own taint %s, so pods may be scheduled before the Node has its labels.",
				taint).About(finding.Value(taint)).HarmlessIf(true))
		case mayBeAmong(taint, argument.Value):
			mayBeLost = append(mayBeLost, taint)
		default:
			lost = append(lost, taint)
		}
	}
	if len(mayBeLost) > 0 {
		p.findings.add(discards("%s of nodeRegistration.taints, unless it has the same once it is filled in.",
			mayBeLost...).Possible())
	}
	if len(lost) > 0 {
		p.findings.add(discards("%s of nodeRegistration.taints.", lost...).About(finding.Flag("register-with-taints")))
	}
}
