package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Source is a file or a text.
type Source = manifest.Source

// MaxSize is the limit in bytes on all sources together.
const MaxSize = manifest.MaxSize

// Load is manifest.Load.
var Load = manifest.Load

// HasUnknown is placeholder.In.
func HasUnknown(text string) bool { return placeholder.In(text) }

// specPaths says where each kind of Cluster API object has its KubeadmConfig spec.
var specPaths = map[string][]string{
	"KubeadmConfig":               {"spec"},
	"KubeadmConfigTemplate":       {"spec", "template", "spec"},
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec"},
}

// Read returns the objects of the sources in their order. It is an error if there is none.
func Read(sources ...Source) ([]Object, error) {
	r := reader{byKind: map[string][]manifest.Document{}}
	for _, source := range sources {
		if err := r.addSource(source); err != nil {
			return nil, err
		}
	}
	if len(r.objects) == 0 {
		return nil, noObject(sources)
	}
	if err := r.checkLimits(); err != nil {
		return nil, err
	}
	if err := r.link(); err != nil {
		return nil, err
	}
	objects := make([]Object, len(r.objects))
	for i, object := range r.objects {
		object.noteIgnoredFields()
		objects[i] = *object
	}
	return objects, nil
}

func noObject(sources []Source) error {
	subject := "the input"
	if len(sources) == 1 {
		subject = sources[0].Name
	}
	return fmt.Errorf("%s has no KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane, "+
		"KubeadmControlPlaneTemplate, InitConfiguration or JoinConfiguration; "+
		"give the file that defines one, which for a Cluster with a topology is that of its ClusterClass", subject)
}

type reader struct {
	parser manifest.Parser
	// unpacked counts the bytes of the files once they are decoded.
	unpacked int
	objects  []*Object
	// all has every document, and byKind has them by their kind.
	all    []manifest.Document
	byKind map[string][]manifest.Document
}

func (r *reader) addSource(source Source) error {
	documents, err := r.parser.Objects(source)
	if err != nil {
		return err
	}
	for _, doc := range documents {
		if err := r.addDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addDocument(doc manifest.Document) error {
	kind := doc.Str("kind")
	r.all = append(r.all, doc)
	r.byKind[kind] = append(r.byKind[kind], doc)
	group, _, _ := strings.Cut(doc.Str("apiVersion"), "/")
	switch {
	case kind == "ConfigMap" && strings.HasPrefix(doc.Str("metadata", "name"), "kubelet-config"):
		return r.addConfigMap(doc.Get("data", "kubelet"))
	case specPaths[kind] != nil:
		return r.addClusterAPIObject(doc)
	case (kind == "InitConfiguration" || kind == "JoinConfiguration") && (group == "kubeadm.k8s.io" || group == ""):
		return r.addKubeadmObject(doc)
	}
	return checkKind(doc.Node)
}

func (r *reader) addConfigMap(content *yamltree.Node) error {
	if !content.Is(yamltree.Scalar) {
		return nil
	}
	documents, err := r.parser.Parse(content.Text, content.LineOfText)
	for _, doc := range documents {
		if doc.Is(yamltree.Mapping) {
			r.byKind["KubeletConfiguration"] = append(r.byKind["KubeletConfiguration"], doc)
		}
	}
	return err
}

func (r *reader) newObject(doc manifest.Document, knownVersions ...string) (*Object, error) {
	_, version, _ := strings.Cut(doc.Str("apiVersion"), "/")
	object := &Object{Kind: doc.Str("kind"), Origin: doc.At("kind"), apiVersion: version}
	if !slices.Contains(knownVersions, version) && !placeholder.Is(doc.Get("apiVersion")) {
		return nil, fmt.Errorf("%s: the apiVersion of this %s must end in %s", object.Origin, object.Kind,
			strings.Join(knownVersions, " or "))
	}
	if len(doc.Omitted) > 0 {
		object.notes.add(Incomplete, doc.Omitted[0],
			"Lines that hold only a placeholder are filled in later, so the prediction leaves them out.")
	}
	r.objects = append(r.objects, object)
	return object, nil
}

func (r *reader) addKubeadmObject(doc manifest.Document) error {
	object, err := r.newObject(doc, "v1beta3", "v1beta4")
	if err != nil {
		return err
	}
	object.Name = doc.Origin.File
	role := FirstControlPlane
	if object.Kind == "JoinConfiguration" {
		role = Worker
		if !doc.Get("controlPlane").Is(yamltree.Null) {
			role = LaterControlPlane
		}
	}
	object.Roles = []Role{role}
	object.written = doc.Node
	object.spec = object.spec.With(doc.Node, sectionFor(role))
	return nil
}

func (r *reader) addClusterAPIObject(doc manifest.Document) error {
	object, err := r.newObject(doc, "v1beta1", "v1beta2")
	if err != nil {
		return err
	}
	metadata := doc.Get("metadata")
	object.Name = cmp.Or(metadata.Str("name"), metadata.Str("generateName"), doc.Origin.File)
	object.Namespace = metadata.Str("namespace")
	object.clusterName = metadata.Str("labels", "cluster.x-k8s.io/cluster-name")
	object.unrendered = placeholder.HasVariable(object.Name + object.Namespace)
	object.written = doc.Get("spec")
	object.spec = doc.Node
	for _, name := range specPaths[object.Kind] {
		object.spec = object.notes.field(object.spec, name, yamltree.Mapping)
	}
	object.Roles = []Role{Worker}
	if strings.HasPrefix(object.Kind, "KubeadmControlPlane") || hasControlPlaneLabel(doc.Node) {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
		object.addVersion(doc.Get("spec", "version"))
	}
	return r.readFiles(object)
}

func hasControlPlaneLabel(doc *yamltree.Node) bool {
	return doc.Get("metadata", "labels", "cluster.x-k8s.io/control-plane") != nil
}

func sectionFor(role Role) string {
	if role == FirstControlPlane {
		return "initConfiguration"
	}
	return "joinConfiguration"
}
