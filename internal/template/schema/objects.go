package schema

import (
	"cmp"
	_ "embed" // The structure of the CRDs is built in.
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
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
)

// specsOf returns the schema of each kind's spec in one version. It has none for a version that we do not know.
var specsOf = lazy.Memo(func(version string) map[string]*Schema {
	var specs map[string]*Schema
	_ = json.Unmarshal(map[string][]byte{"v1beta1": v1beta1, "v1beta2": v1beta2}[version], &specs)
	for kind, spec := range specs {
		spec.complete(specs, kind == "KubeadmControlPlane")
	}
	return specs
})

// complete follows the references below a schema. A control plane requires none of its own fields, because its webhook
// fills some of them in, and a base for kustomize leaves others out.
func (s *Schema) complete(specs map[string]*Schema, isControlPlane bool) {
	if isControlPlane {
		s.Required, s.MinProperties = nil, nil
	}
	for name, property := range s.Properties {
		property.complete(specs, isControlPlane)
		s.Properties[name] = cmp.Or(specs[property.Ref], property)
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
	return check(object, object.Str("kind"), "spec")
}

// CheckConfig is CheckObject for only the KubeadmConfig spec in the object.
func CheckConfig(object manifest.Document) []finding.Finding {
	return check(object, "KubeadmConfig", ConfigPaths[object.Str("kind")]...)
}

func check(object manifest.Document, schemaKind string, path ...string) []finding.Finding {
	spec := object.Get(path...)
	if spec.Is(yamltree.Null) {
		return nil
	}
	_, version, _ := strings.Cut(object.Str("apiVersion"), "/")
	v := Validator{isPartial: len(object.Omitted) > 0}
	// Its webhook works on v1beta2, and the way there and back drops what is empty.
	v.dropsEmptyValues = version == "v1beta1" && strings.HasPrefix(object.Str("kind"), "KubeadmControlPlane")
	refusals := v.refusals(specsOf(version)[schemaKind], spec, path[len(path)-1], false)
	return slices.Concat(refusals, checkWebhook(object.Node), unquotedInstanceData(spec))
}

var startsWithInstanceData = lazy.Regexp(`^\{\{\s*(ds|v1)[.\[]`)

// unquotedInstanceData finds a {{ ... }} that YAML takes for a mapping. Helm's would be gone before the cluster reads
// the file, but cloud-init's is still there.
func unquotedInstanceData(spec *yamltree.Node) []finding.Finding {
	var findings []finding.Finding
	spec.Holds(func(value *yamltree.Node) bool {
		if value.Unquoted && strings.HasPrefix(value.Text, "{{") && startsWithInstanceData().MatchString(value.Text) {
			findings = append(findings, Refusal(value.Origin, "to YAML, a value that starts with {{ is a mapping.").
				Fixf("Put the whole value in quotes."))
		}
		return false
	})
	slices.SortFunc(findings, func(a, b finding.Finding) int { return a.At.Line - b.At.Line })
	return findings
}
