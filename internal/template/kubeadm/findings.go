package kubeadm

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// findings collects what shows on kubeadm's side of a join, before kubelet is started.
type findings struct {
	list []finding.Finding
	// hasSchema marks a Cluster API object, whose fields package schema has checked.
	hasSchema bool
}

func (f *findings) add(found ...finding.Finding) { f.list = append(f.list, found...) }

// malformed reports a field of kubeadm's own configuration that has the wrong form.
func (f *findings) malformed(at Origin, format string, args ...any) {
	if !f.hasSchema {
		f.add(invalid(at, format, args...))
	}
}

func invalid(at Origin, format string, args ...any) finding.Finding {
	return finding.TemplateInvalid.At(at, format, args...).Fixf("Correct the template.").Stopping()
}

// incomplete says that a list, a mapping or a patch is not known, so the prediction may lack something.
func incomplete(at Origin, format string, args ...any) finding.Finding {
	return finding.JoinIncomplete.At(at, format, args...).
		Fixf("To have it checked too, give the template with that value written out.")
}

// expect returns the value if it has the shape. Otherwise it returns nil, with a finding unless the value is missing.
func (f *findings) expect(v *yamltree.Node, wanted yamltree.Shape, name string) *yamltree.Node {
	switch {
	case v.Is(wanted):
		return v
	case placeholder.Is(v):
		f.add(incomplete(v.Origin, "%s is filled in later, so the prediction leaves it out.", name))
	case !v.Is(yamltree.Null):
		shapes := map[yamltree.Shape]string{
			yamltree.Scalar: "a string", yamltree.List: "a list", yamltree.Mapping: "a mapping",
		}
		f.malformed(v.Origin, "%s must be %s.", name, shapes[wanted])
	}
	return nil
}

// field is expect for a field of a mapping.
func (f *findings) field(parent *yamltree.Node, name string, wanted yamltree.Shape) *yamltree.Node {
	return f.expect(parent.Get(name), wanted, name)
}
