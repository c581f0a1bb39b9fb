package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// taintsForFlag returns the taints that kubeadm passes to kubelet. A control plane gets its own through the API.
func (p *predictor) taintsForFlag(extra []Argument) []string {
	taints := p.declaredTaints()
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

func (p *predictor) declaredTaints() []string {
	var taints []string
	for _, item := range p.notes.field(p.registration, "taints", yamltree.List).List() {
		if p.notes.expect(item, yamltree.Mapping, "An item of taints") == nil {
			continue
		}
		taint := item.Str("key")
		if content := item.Get("value"); content.Str() != "" {
			taint += "=" + content.Text
			if content.Typed != nil {
				p.notes.add(FieldInvalid, content.Origin, "The value of a taint must be a string. Put it in quotes.")
			}
		}
		if item.Str("value") != "" || item.Str("effect") != "" {
			taint += ":" + item.Str("effect")
		}
		taints = append(taints, p.hidden.Hide(taint))
	}
	return taints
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
	var lost, inDoubt []string
	for _, taint := range taints {
		switch {
		case kept[taint]:
		case isClusterAPITaint(taint):
			p.notes.add(ClusterAPITaintDiscarded, argument.Origin,
				"The extra argument register-with-taints discards Cluster API's own taint %s, so pods may be "+
					"scheduled before the Node has its labels. Move its taints to nodeRegistration.taints.", taint)
		case mayBeAmong(taint, argument.Value):
			inDoubt = append(inDoubt, taint)
		default:
			lost = append(lost, taint)
		}
	}
	if len(inDoubt) > 0 {
		p.notes.add(TaintsInDoubt, argument.Origin,
			"The extra argument register-with-taints discards %s of nodeRegistration.taints, unless it has the same "+
				"once it is filled in. Move its taints to that list.", strings.Join(inDoubt, ", "))
	}
	if len(lost) > 0 {
		p.notes.add(TaintsDiscarded, argument.Origin,
			"The extra argument register-with-taints discards %s of nodeRegistration.taints. "+
				"Move its taints to that list.", strings.Join(lost, ", "))
	}
}
