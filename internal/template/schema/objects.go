package schema

import (
	_ "embed" // The structure of the CRDs is built in.
	"encoding/json"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

//go:generate go run -C ../../../scripts/tables ./schemas ../../internal/template/schema

// release is the Cluster API that the schemas come from.
const release = "1.14"

var (
	//go:embed v1beta1.json
	v1beta1 []byte
	//go:embed v1beta2.json
	v1beta2 []byte

	// specs has the schema of each kind's spec, by version and kind.
	specs = map[string]func() map[string]*jsonschema.Schema{"v1beta1": lazySpecs(v1beta1), "v1beta2": lazySpecs(v1beta2)}
)

func lazySpecs(generated []byte) func() map[string]*jsonschema.Schema {
	return sync.OnceValue(func() map[string]*jsonschema.Schema {
		var definitions map[string]*definition
		if err := json.Unmarshal(generated, &definitions); err != nil {
			panic(err)
		}
		definitions["KubeadmControlPlane"].requireNothing()
		shared := definitions["KubeadmConfig"].compile(nil)
		compiled := map[string]*jsonschema.Schema{"KubeadmConfig": shared}
		for _, kind := range []string{"KubeadmConfigTemplate", "KubeadmControlPlane", "KubeadmControlPlaneTemplate"} {
			compiled[kind] = definitions[kind].compile(shared)
		}
		return compiled
	})
}

// requireNothing is for a control plane's own fields. Its webhook fills some of them in, and a base for kustomize
// leaves others out.
func (d *definition) requireNothing() {
	d.Required = nil
	d.MinProperties = limit{}
	for _, property := range d.Properties {
		property.requireNothing()
	}
}

// ConfigPaths says where each kind of Kubeadm object has its KubeadmConfig spec.
var ConfigPaths = map[string][]string{
	"KubeadmConfig":               {"spec"},
	"KubeadmConfigTemplate":       {"spec", "template", "spec"},
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec"},
}

// CheckObject returns what the cluster refuses in an object of one of the kinds in ConfigPaths.
func CheckObject(object manifest.Document) []finding.Finding {
	kind := object.Str("kind")
	return check(object, kind, object.Get("spec"))
}

// CheckConfig is CheckObject for only the KubeadmConfig spec in the object.
func CheckConfig(object manifest.Document) []finding.Finding {
	return check(object, "KubeadmConfig", object.Get(ConfigPaths[object.Str("kind")]...))
}

func check(object manifest.Document, schemaKind string, spec *yamltree.Node) []finding.Finding {
	kind := object.Str("kind")
	_, version, _ := strings.Cut(object.Str("apiVersion"), "/")
	c := checker{name: "spec", isPartial: len(object.Omitted) > 0}
	if schemaKind != kind {
		c.name = ConfigPaths[kind][len(ConfigPaths[kind])-1]
	}
	// Its webhook works on v1beta2, and the way there and back drops what is empty.
	c.dropsEmptyValues = version == "v1beta1" && strings.HasPrefix(kind, "KubeadmControlPlane")
	if specs[version] != nil && !spec.Is(yamltree.Null) {
		c.check(Schema{specs[version]()[schemaKind]}, spec)
	}
	return append(c.findings, checkWebhook(object.Node)...)
}
