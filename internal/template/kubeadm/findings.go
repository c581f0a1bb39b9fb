package kubeadm

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// findings collects what shows on kubeadm's side of a join, before kubelet is started.
type findings struct {
	list []finding.Finding
}

func (f *findings) add(found ...finding.Finding) { f.list = append(f.list, found...) }

func invalid(at Origin, format string, args ...any) finding.Finding {
	return finding.TemplateInvalid.At(at, format, args...).Fixf("Correct the template.").Stopping()
}

// incomplete says that a list, a mapping or a patch is not known, so the prediction may lack something.
func incomplete(at Origin, format string, args ...any) finding.Finding {
	return finding.JoinIncomplete.At(at, format, args...).
		Fixf("To have it checked too, give the template with that value written out.")
}

// noteUnknown reports a list or a mapping in whose place there is a placeholder.
func (f *findings) noteUnknown(v *yamltree.Node, name string) {
	if placeholder.Is(v) {
		f.add(incomplete(v.Origin, "%s is filled in later, so the prediction leaves it out.", name))
	}
}

// expect returns the value if it has the shape, and otherwise nil. The schemas report a wrong shape.
func (f *findings) expect(v *yamltree.Node, wanted yamltree.Shape, name string) *yamltree.Node {
	if v.Is(wanted) {
		return v
	}
	f.noteUnknown(v, name)
	return nil
}

// field is expect for a field of a mapping.
func (f *findings) field(parent *yamltree.Node, name string, wanted yamltree.Shape) *yamltree.Node {
	return f.expect(parent.Get(name), wanted, name)
}
