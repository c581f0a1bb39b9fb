package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// Source is a file or a text. Its Name is the File of every Origin in it.
type Source struct {
	Name    string
	Content []byte
}

// specPaths says where each kind of Cluster API object has its KubeadmConfig spec.
var specPaths = map[string][]string{
	"KubeadmConfig":               {"spec"},
	"KubeadmConfigTemplate":       {"spec", "template", "spec"},
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec"},
}

// Read returns the objects of the sources in their order. It is an error if there is none.
func Read(sources ...Source) ([]Object, error) {
	r := reader{byKind: map[string][]document{}}
	size := 0
	for _, source := range sources {
		size += len(source.Content)
		if size > MaxSize {
			return nil, tooLarge(source.Name)
		}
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

func tooLarge(name string) error {
	return fmt.Errorf("%s is too large: the limit for all input together is %d MiB", name, MaxSize>>20)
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
	parser
	objects []*Object
	// all has every document, and byKind has them by their kind.
	all    []document
	byKind map[string][]document
}

func (r *reader) addSource(source Source) error {
	content, err := text.Decode(source.Content)
	if err != nil {
		return fmt.Errorf("%s: %w", source.Name, err)
	}
	documents, err := r.parse(content, func(line int) Origin { return Origin{File: source.Name, Line: line} })
	if err != nil {
		return err
	}
	for _, doc := range documents {
		if field := fieldWithOddSpace(doc.value); field != nil {
			return oddSpaceError(field.origin)
		}
		if err := r.addDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addDocument(doc document) error {
	kind := doc.str("kind")
	if doc.is(list) || strings.HasSuffix(kind, "List") {
		for _, item := range slices.Concat(doc.items, doc.list("items")) {
			if err := r.addDocument(document{item, doc.gaps}); err != nil {
				return err
			}
		}
		return nil
	}
	r.all = append(r.all, doc)
	r.byKind[kind] = append(r.byKind[kind], doc)
	group, _, _ := strings.Cut(doc.str("apiVersion"), "/")
	switch {
	case kind == "ConfigMap" && strings.HasPrefix(doc.str("metadata", "name"), "kubelet-config"):
		return r.addConfigMap(doc.get("data", "kubelet"))
	case specPaths[kind] != nil:
		return r.addClusterAPIObject(doc)
	case (kind == "InitConfiguration" || kind == "JoinConfiguration") && (group == "kubeadm.k8s.io" || group == ""):
		return r.addKubeadmObject(doc)
	}
	return nil
}

func (r *reader) addConfigMap(content *value) error {
	if !content.is(scalar) {
		return nil
	}
	documents, err := r.parse(content.text, spanOf(content).locate)
	for _, doc := range documents {
		if doc.is(mapping) {
			r.byKind["KubeletConfiguration"] = append(r.byKind["KubeletConfiguration"], doc)
		}
	}
	return err
}

func (r *reader) newObject(doc document, knownVersions ...string) (*Object, error) {
	_, version, _ := strings.Cut(doc.str("apiVersion"), "/")
	object := &Object{Kind: doc.str("kind"), Origin: doc.at("kind"), apiVersion: version}
	if !slices.Contains(knownVersions, version) && !doc.get("apiVersion").isUnknown() {
		return nil, fmt.Errorf("%s: the apiVersion of this %s must end in %s", object.Origin, object.Kind,
			strings.Join(knownVersions, " or "))
	}
	if len(doc.gaps) > 0 {
		object.notes.add(Incomplete, doc.gaps[0],
			"Lines that hold only a placeholder are filled in later, so the prediction leaves them out.")
	}
	r.objects = append(r.objects, object)
	return object, nil
}

func (r *reader) addKubeadmObject(doc document) error {
	object, err := r.newObject(doc, "v1beta3", "v1beta4")
	if err != nil {
		return err
	}
	object.Name = doc.origin.File
	role := FirstControlPlane
	if object.Kind == "JoinConfiguration" {
		role = Worker
		if !doc.get("controlPlane").is(null) {
			role = LaterControlPlane
		}
	}
	object.Roles = []Role{role}
	object.written = doc.value
	object.spec = object.spec.with(doc.value, sectionFor(role))
	return nil
}

func (r *reader) addClusterAPIObject(doc document) error {
	object, err := r.newObject(doc, "v1beta1", "v1beta2")
	if err != nil {
		return err
	}
	metadata := doc.get("metadata")
	object.Name = cmp.Or(metadata.str("name"), metadata.str("generateName"), doc.origin.File)
	object.Namespace = metadata.str("namespace")
	object.clusterName = metadata.str("labels", "cluster.x-k8s.io/cluster-name")
	object.unrendered = variable().MatchString(object.Name + object.Namespace)
	object.written = doc.get("spec")
	object.spec = doc.value
	for _, name := range specPaths[object.Kind] {
		object.spec = object.notes.field(object.spec, name, mapping)
	}
	object.Roles = []Role{Worker}
	if strings.HasPrefix(object.Kind, "KubeadmControlPlane") || hasControlPlaneLabel(doc.value) {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
		object.addVersion(doc.get("spec", "version"))
	}
	return r.readFiles(object)
}

func hasControlPlaneLabel(doc *value) bool {
	return doc.get("metadata", "labels", "cluster.x-k8s.io/control-plane") != nil
}

func sectionFor(role Role) string {
	if role == FirstControlPlane {
		return "initConfiguration"
	}
	return "joinConfiguration"
}
