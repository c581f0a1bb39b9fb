package kubeletconfig

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
)

// PatchBehind returns the path of the first of kubeadm's patches that turns the document's value of a field into the
// one that a node has. It returns "" if none does.
func (d Document) PatchBehind(node Config, path string, patches []patch.File) string {
	meaningIn := func(root *yamltree.Node) string { return Document{Fields: fieldsOf(root)}.Flatten("").Meaning(path) }
	before := d.Tree
	for _, file := range patches {
		// The document may lack fields that kubeadm's own copy had, so a part that fails here proves nothing.
		after, _ := file.Apply(before)
		if meaningIn(after) == node.Meaning(path) && meaningIn(before) != node.Meaning(path) {
			return file.Path
		}
		before = after
	}
	return ""
}
