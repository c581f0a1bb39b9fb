package kubeadm

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// findings collects what shows on kubeadm's side of a join, before kubelet is started.
type findings []finding.Finding

func (f *findings) add(found ...finding.Finding) { *f = append(*f, found...) }

func invalid(at Origin, format string, args ...any) finding.Finding {
	return finding.TemplateInvalid.At(at, format, args...).Fixf("Correct the template.").Stopping()
}

// incomplete says that a list, a mapping or a patch is not known, so the prediction may lack something.
func incomplete(at Origin, format string, args ...any) finding.Finding {
	return finding.JoinIncomplete.At(at, format, args...).
		Fixf("To have it checked too, give the template with that value written out.")
}

// expect returns the value if it has the shape, and otherwise nil. It reports a placeholder in the value's place. The
// schemas report a wrong shape.
func (f *findings) expect(v *yamltree.Node, wanted yamltree.Shape, name string) *yamltree.Node {
	if v.Is(wanted) {
		return v
	}
	if placeholder.Is(v) {
		f.add(incomplete(v.Origin, "%s is filled in later, so the prediction leaves it out.", name))
	}
	return nil
}

// field is expect for a field of a mapping.
func (f *findings) field(parent *yamltree.Node, name string, wanted yamltree.Shape) *yamltree.Node {
	return f.expect(parent.Get(name), wanted, name)
}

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
