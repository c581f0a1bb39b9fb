package kubeadmconfig

import (
	_ "embed" // The structure is built in.
	"math"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

//go:embed structure.yaml
var structureText string

// structureOf returns the schemas of one version, as the properties of another.
var structureOf = lazy.Memo(func(version string) *schema.Schema {
	documents, _ := yamltree.Parse(structureText, yamltree.InFile(""))
	return expand(documents[0], version)
})

var scalars = map[string]*schema.Schema{
	"any":      {},
	"string":   {Type: "string"},
	"boolean":  {Type: "boolean"},
	"number":   {Type: "integer", Maximum: float64(math.MaxInt32)},
	"duration": {Type: "string", Format: schema.GoDuration},
	"time":     {Type: "string", Format: "date-time"},
}

// expand turns the short form of structure.yaml into a schema.
func expand(short *yamltree.Node, version string) *schema.Schema {
	switch short.Shape {
	case yamltree.Scalar:
		return scalars[short.Text]
	case yamltree.List:
		return &schema.Schema{Type: "array", Items: expand(short.Items[0], version)}
	}
	mapping := &schema.Schema{Type: "object", Properties: map[string]*schema.Schema{}}
	for key, field := range short.Fields {
		if name, only, _ := strings.Cut(key, " "); name == "*" {
			mapping.AdditionalProperties = expand(field, version)
		} else if only == "" || only == version {
			mapping.Properties[name] = expand(field, version)
		}
	}
	return mapping
}

// The releases of kubeadm that changed which versions of its configuration it reads.
const (
	FirstWithV1beta4    = 31
	firstWithoutV1beta3 = 37
)

// document checks the version, the fields and the types of one of kubeadm's own documents.
func (c *checker) document(document *yamltree.Node) {
	apiVersion := document.Get("apiVersion")
	if document == nil || placeholder.Is(apiVersion) {
		return
	}
	version := strings.TrimPrefix(apiVersion.Str(), "kubeadm.k8s.io/")
	unreadable := func(why, fix string) {
		c.add("", finding.TemplateInvalid.At(yamltree.FirstOf(apiVersion, document).Origin, "%s", why).
			About(finding.Value("apiVersion")).Stopping().Fixf("%s", fix))
	}
	switch {
	case version != "v1beta3" && version != "v1beta4" || version == apiVersion.Str():
		unreadable("kubeadm cannot read this apiVersion.", "Write kubeadm.k8s.io/v1beta4, or v1beta3 before 1.31.")
		return
	case version == "v1beta4" && c.Minor != 0 && c.Minor < FirstWithV1beta4:
		unreadable("kubeadm cannot read v1beta4 before 1.31.",
			"Write this as v1beta3, or use an image with a newer kubeadm.")
	case version == "v1beta3" && c.Minor >= firstWithoutV1beta3:
		unreadable("kubeadm cannot read v1beta3 from 1.37 on.",
			"Write this as v1beta4. The command kubeadm config migrate of 1.36 does that.")
	}
	kind := document.Str("kind")
	for _, fault := range (schema.Validator{}).Faults(structureOf(version).Properties[kind], document, kind) {
		switch {
		case fault.Value.Is(yamltree.Null):
			// kubeadm reads an item without a value as an empty one.
		case fault.Requirement != "":
			c.add(fault.Value.Text, refusal(fault.Value, fault.Name, fault.Requirement).Fixf("%s", fault.Fix))
		default:
			// This is a warning, because kubeadm init and join go on. Only kubeadm config validate stops there.
			found := finding.FieldIgnored.
				At(fault.Value.Origin, "In %s, %s has no field %s, so kubeadm ignores it.", version, fault.Name, fault.Field).
				About(finding.Value(fault.Field)).Fixf("Correct its name or its place, or remove it.")
			if fault.Meant != "" {
				found = found.Fixf("Write %s.", fault.Meant)
			}
			c.add("", found)
		}
	}
}
