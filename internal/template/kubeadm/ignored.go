package kubeadm

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// findIgnoredParts finds the parts of a document that the prediction lacks. Without a finding it would look sound.
func (o *Object) findIgnoredParts(doc manifest.Document) {
	o.isPartial = len(doc.Omitted) > 0
	if o.isPartial {
		o.findings.add(incomplete(doc.Omitted[0],
			"Lines that hold only a placeholder are filled in later, so the prediction leaves them out."))
	}
	if key, field := doc.FirstRepeated(); field != nil {
		o.findings.add(finding.FieldIgnored.At(field.Replaces.Origin, "%s is written again at line %d, so this one is lost.",
			key, field.Origin.Line).Fixf("Join the two."))
	}
}

// findUnreadArguments needs the object's roles, which its Machines may change.
func (o *Object) findUnreadArguments() {
	forInit := o.spec.Get("initConfiguration", "nodeRegistration", "kubeletExtraArgs")
	forJoin := o.spec.Get("joinConfiguration", "nodeRegistration", "kubeletExtraArgs")
	if o.Roles[0] == Worker && !forInit.Is(yamltree.Null) && forJoin.Is(yamltree.Null) {
		o.findings.add(finding.FieldIgnored.At(forInit.Origin,
			"A worker does not read initConfiguration, so it needs these kubeletExtraArgs in joinConfiguration.").
			Fixf("Correct its name or its place, or remove it."))
	}
}
