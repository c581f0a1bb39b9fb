package manifest

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// WithoutPatches leaves out the files that a kustomization among the sources lists as patches, because each is only
// a part of an object. It also returns where a kustomization lists a patch that may change a pool.
func WithoutPatches(sources []Source) (whole []Source, unapplied []pos.Origin) {
	contents := map[string][]byte{}
	for _, source := range sources {
		contents[filepath.Clean(source.Name)] = source.Content
	}
	isPatch := map[string]bool{}
	for _, source := range sources {
		for _, patch := range patchesOf(source) {
			file := cmp.Or(patch.Str("path"), patch.Str())
			name := filepath.Join(filepath.Dir(source.Name), file)
			isPatch[name] = true
			described := strings.Join([]string{file, patch.Str("patch"), patch.Str("target", "kind")}, " ")
			if mentionsPool([]byte(described)) || mentionsPool(contents[name]) {
				unapplied = append(unapplied, patch.Origin)
			}
		}
	}
	whole = slices.DeleteFunc(slices.Clone(sources), func(source Source) bool {
		return isPatch[filepath.Clean(source.Name)]
	})
	return whole, unapplied
}

// patchesOf returns the entries of a kustomization's lists of patches, or nothing for any other file.
func patchesOf(source Source) []*yamltree.Node {
	if !slices.Contains([]string{"kustomization.yaml", "kustomization.yml"}, filepath.Base(source.Name)) {
		return nil
	}
	// Whoever reads the objects reports a file that does not parse.
	documents, _ := new(Parser).Objects(source)
	var patches []*yamltree.Node
	for _, document := range documents {
		for _, list := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
			patches = append(patches, document.List(list)...)
		}
	}
	return patches
}

func mentionsPool(content []byte) bool {
	kinds := []string{"Kubeadm", "MachineDeployment", "MachinePool", "ClusterClass", "topology"}
	return slices.ContainsFunc(kinds, func(kind string) bool { return bytes.Contains(content, []byte(kind)) })
}
