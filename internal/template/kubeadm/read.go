package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// Read returns the objects in the order of the sources, and the findings that belong to none of them, such as a
// reference to a missing template. It is an error if there is no object.
func Read(sources ...manifest.Source) ([]*Object, []finding.Finding, error) {
	r := reader{objectOf: map[*yamltree.Node]*Object{}}
	for _, source := range sources {
		if err := r.addSource(source); err != nil {
			return nil, nil, err
		}
	}
	if len(r.objects) == 0 {
		subject := "the input"
		if len(sources) == 1 {
			subject = sources[0].Name
		}
		return nil, nil, fmt.Errorf("%s has no KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane, "+
			"KubeadmControlPlaneTemplate, InitConfiguration or JoinConfiguration; "+
			"give the file that defines one, which for a Cluster with a topology is that of its ClusterClass", subject)
	}
	if err := r.link(); err != nil {
		return nil, nil, err
	}
	if err := r.checkLimits(); err != nil {
		return nil, nil, err
	}
	return r.objects, r.findings, nil
}

type reader struct {
	parser manifest.Parser
	// unpacked counts the bytes of the files once they are decoded.
	unpacked int
	index    manifest.Index
	objects  []*Object
	// objectOf has each object by its document.
	objectOf map[*yamltree.Node]*Object
	// bases are the cluster's KubeletConfigurations.
	bases    []manifest.Document
	findings []finding.Finding
}

func (r *reader) addSource(source manifest.Source) error {
	documents, err := r.parser.Objects(source)
	for _, doc := range documents {
		if err := r.addDocument(doc); err != nil {
			return err
		}
	}
	return err
}

func (r *reader) addDocument(doc manifest.Document) error {
	kind := doc.Str("kind")
	r.index.Add(doc)
	group, _, _ := strings.Cut(doc.Str("apiVersion"), "/")
	switch {
	case kind == "ConfigMap" && strings.HasPrefix(doc.Str("metadata", "name"), "kubelet-config"):
		return r.addConfigMap(doc.Get("data", "kubelet"))
	case kind == "KubeletConfiguration":
		r.bases = append(r.bases, doc)
	case schema.ConfigPaths[kind] != nil:
		return r.addClusterAPIObject(doc)
	case (kind == "InitConfiguration" || kind == "JoinConfiguration") && (group == "kubeadm.k8s.io" || group == ""):
		return r.addKubeadmObject(doc)
	}
	return checkKind(doc.Node, group, kind)
}

func (r *reader) addConfigMap(content *yamltree.Node) error {
	if content == nil {
		return nil
	}
	documents, err := r.parser.Parse(content.Text, content.LineOfText)
	for _, doc := range documents {
		if doc.Is(yamltree.Mapping) {
			r.bases = append(r.bases, doc)
		}
	}
	return err
}

func (r *reader) newObject(doc manifest.Document, knownVersions ...string) (*Object, error) {
	_, version, _ := strings.Cut(doc.Str("apiVersion"), "/")
	object := &Object{Kind: doc.Str("kind"), Origin: doc.At("kind")}
	if !slices.Contains(knownVersions, version) && !placeholder.Is(doc.Get("apiVersion")) {
		return nil, fmt.Errorf("%s: the apiVersion of this %s must end in %s", object.Origin, object.Kind,
			strings.Join(knownVersions, " or "))
	}
	r.objectOf[doc.Node] = object
	r.objects = append(r.objects, object)
	return object, atMost(maxObjects, len(r.objects), "objects", object.Origin)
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
	object.spec = object.spec.With(doc.Node, sectionFor(role))
	object.findIgnoredParts(doc)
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
	object.Roles = []Role{Worker}
	isMarked := hasControlPlaneLabel(doc.Node) || doc.Get("spec", "joinConfiguration", "controlPlane") != nil
	if strings.HasPrefix(object.Kind, "KubeadmControlPlane") || object.Kind == "KubeadmConfig" && isMarked {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
		object.addVersion(doc.Get("spec", "version"))
		object.nodeTaints = yamltree.FirstOf(doc.Get("spec", "machineTemplate", "spec"), doc.Get("spec", "machineTemplate")).
			List("taints")
	}
	object.refusals = schema.CheckObject(doc)
	object.findings = slices.Clone(object.refusals)
	return object.readSpec(doc, &r.unpacked)
}

// readSpec takes the KubeadmConfig spec from a Cluster API object.
func (o *Object) readSpec(doc manifest.Document, unpacked *int) error {
	o.spec = doc.Node
	for _, name := range schema.ConfigPaths[o.Kind] {
		o.spec = o.findings.field(o.spec, name, yamltree.Mapping)
	}
	o.findIgnoredParts(doc)
	return o.readFiles(unpacked)
}

func hasControlPlaneLabel(doc *yamltree.Node) bool {
	return doc.Get("metadata", "labels", "cluster.x-k8s.io/control-plane") != nil
}

var sections = []string{"initConfiguration", "joinConfiguration"}

func sectionFor(role Role) string {
	if role == FirstControlPlane {
		return "initConfiguration"
	}
	return "joinConfiguration"
}

// kindsOfGroup lists the kinds that a prediction reads. Providers add kinds of their own to Cluster API's groups, so
// only a near miss of one of these is a mistake.
var kindsOfGroup = map[string][]string{
	"bootstrap.cluster.x-k8s.io":    {"KubeadmConfig", "KubeadmConfigTemplate"},
	"controlplane.cluster.x-k8s.io": {"KubeadmControlPlane", "KubeadmControlPlaneTemplate"},
	"cluster.x-k8s.io": {
		"Cluster", "ClusterClass", "Machine", "MachineDeployment", "MachinePool", "MachineSet",
	},
	"kubeadm.k8s.io":        {"InitConfiguration", "JoinConfiguration", "ClusterConfiguration"},
	"kubelet.config.k8s.io": {"KubeletConfiguration"},
}

// checkKind refuses an object that would otherwise be passed over because of a typing mistake.
func checkKind(object *yamltree.Node, group, kind string) error {
	kinds := kindsOfGroup[group]
	if kinds == nil || slices.Contains(kinds, kind) || placeholder.In(kind) {
		return nil
	}
	if kind == "" {
		return fmt.Errorf("%s: this object of %s has no kind", object.At("apiVersion"), group)
	}
	if meant := text.Closest(kind, kinds); meant != "" {
		return fmt.Errorf("%s: %s has no kind %s; write %s", object.At("kind"), group, kind, meant)
	}
	return nil
}
