package kubeadm

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// NoteKind names something that only kubeadm's side of a join shows.
type NoteKind string

// The kinds of note.
const (
	// TaintsDiscarded means that an extra argument discards taints of nodeRegistration.taints.
	TaintsDiscarded NoteKind = "taints-discarded"
	// ClusterAPITaintDiscarded means that it discards Cluster API's own taint. Such nodes still join.
	ClusterAPITaintDiscarded NoteKind = "cluster-api-taint-discarded"
	// TaintsInDoubt means that it depends on a placeholder whether a taint is discarded.
	TaintsInDoubt NoteKind = "taints-in-doubt"
	// FieldIgnored means that a setting for kubelet is misspelt, or is where the machine does not look for it.
	FieldIgnored       NoteKind = "field-ignored"
	PatchIgnored       NoteKind = "patch-ignored"
	PatchInvalid       NoteKind = "patch-invalid"
	PatchFolderMissing NoteKind = "patch-folder-missing"
	// APIVersionRefused means that this kubeadm cannot read the configuration's apiVersion.
	APIVersionRefused NoteKind = "api-version-refused"
	// FieldInvalid means that a field has a form that the cluster, cloud-init or kubeadm refuses.
	FieldInvalid NoteKind = "field-invalid"
	// NameInvalid means that kubeadm refuses the node's name, unless a command replaces it first.
	NameInvalid      NoteKind = "name-invalid"
	KubeProxyIgnored NoteKind = "kube-proxy-ignored"
	// Incomplete means that a list, a mapping or a patch is not known, so the prediction may lack something.
	Incomplete NoteKind = "incomplete"
)

// Note is one such observation.
type Note struct {
	Kind    NoteKind
	Origin  Origin
	Message string
	// Path is the file or folder on the machine that the note is about, if there is one.
	Path string
}

// StopsJoin reports whether the machine would fail before kubelet starts.
func (n Note) StopsJoin() bool {
	switch n.Kind {
	case PatchInvalid, PatchFolderMissing, APIVersionRefused, FieldInvalid, NameInvalid:
		return true
	}
	return false
}

type notes []Note

func (n *notes) add(kind NoteKind, origin Origin, format string, args ...any) {
	n.addFor("", kind, origin, format, args...)
}

func (n *notes) addFor(path string, kind NoteKind, origin Origin, format string, args ...any) {
	*n = append(*n, Note{Kind: kind, Origin: origin, Message: fmt.Sprintf(format, args...), Path: path})
}

// expect returns the value if it has the shape. Otherwise it returns nil, with a note unless the value is missing.
func (n *notes) expect(v *yamltree.Node, wanted yamltree.Shape, name string) *yamltree.Node {
	switch {
	case v.Is(wanted):
		return v
	case placeholder.Is(v):
		n.add(Incomplete, v.Origin, "%s is filled in later, so the prediction leaves it out.", name)
	case !v.Is(yamltree.Null):
		shapes := map[yamltree.Shape]string{
			yamltree.Scalar: "a string", yamltree.List: "a list", yamltree.Mapping: "a mapping",
		}
		n.add(FieldInvalid, v.Origin, "%s must be %s.", name, shapes[wanted])
	}
	return nil
}

// field is expect for a field of a mapping.
func (n *notes) field(parent *yamltree.Node, name string, wanted yamltree.Shape) *yamltree.Node {
	return n.expect(parent.Get(name), wanted, name)
}
