package manifest

import (
	"cmp"
	"reflect"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Index finds the objects of an input by their kind, or by a reference.
type Index struct {
	byKind    map[string][]Document
	byAddress map[address]Document
}

// address names an object. An empty source stands for any, and so does the namespace anyNamespace.
type address struct{ source, namespace, kind, name string }

const anyNamespace = "*"

// namespaceOf returns "" for a namespace that is left to clusterctl or kubectl, and so fits any other.
func namespaceOf(written string) string {
	if placeholder.In(written) {
		return ""
	}
	return written
}

// Add adds an object.
func (x *Index) Add(object Document) {
	if x.byKind == nil {
		x.byKind = map[string][]Document{}
		x.byAddress = map[address]Document{}
	}
	kind := object.Str("kind")
	x.byKind[kind] = append(x.byKind[kind], object)
	for _, source := range []string{object.At().File, ""} {
		for _, namespace := range []string{namespaceOf(object.Str("metadata", "namespace")), anyNamespace} {
			at := address{source, namespace, kind, object.Str("metadata", "name")}
			earlier, isTaken := x.byAddress[at]
			// The files of a folder may give one name to different objects. Picking one would pair the wrong two.
			if isTaken && (earlier.Node == nil || isRival(earlier, object)) {
				x.byAddress[at] = Document{}
				continue
			}
			x.byAddress[at] = object
		}
	}
}

func isRival(a, b Document) bool {
	return a.At().File != b.At().File && !reflect.DeepEqual(a.Get("spec").Plain(), b.Get("spec").Plain())
}

// OfKind returns the objects of some kinds.
func (x *Index) OfKind(kinds ...string) []Document {
	var objects []Document
	for _, kind := range kinds {
		objects = append(objects, x.byKind[kind]...)
	}
	return objects
}

// Find returns the object that a reference in another object names. Its Node is nil if the input has none,
// or if other files have several that differ. The file of the reference is preferred.
func (x *Index) Find(from, reference *yamltree.Node) Document {
	namespace := namespaceOf(cmp.Or(reference.Str("namespace"), from.Str("metadata", "namespace")))
	fallback := ""
	if namespace == "" {
		fallback = anyNamespace
	}
	for _, source := range []string{from.At().File, ""} {
		for _, namespace := range []string{namespace, fallback} {
			if object, found := x.byAddress[address{source, namespace, reference.Str("kind"), reference.Str("name")}]; found {
				return object
			}
		}
	}
	return Document{}
}

// Missing reports a reference to something that the input lacks, and that a prediction would need.
func (x *Index) Missing(reference *yamltree.Node) finding.Finding {
	kind := reference.Str("kind")
	name := reference.Str("name")
	fault := finding.TemplateMissing.At(reference.At("name"),
		"The input has no %s named %s, so the machines that boot from it are not checked.", kind, name).
		Fixf("Correct the name, or give its file too.").About(finding.Value(name))
	if object, isNamed := x.byAddress[address{"", anyNamespace, kind, name}]; isNamed && object.Node == nil {
		fault.Message = finding.Textf("Several files have a %s named %s, so the machines that boot from it are not checked.",
			kind, name)
		fault = fault.Fixf("Give only the files that belong together.")
	}
	return fault
}
