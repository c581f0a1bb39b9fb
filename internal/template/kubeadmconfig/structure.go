package kubeadmconfig

import (
	_ "embed" // The structure is built in.
	"math"
	"strings"
	"sync"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

//go:embed structure.yaml
var structureText string

var structure = sync.OnceValue(func() *yamltree.Node {
	documents, _ := yamltree.Parse(structureText, func(int) pos.Origin { return pos.Origin{} })
	return documents[0]
})

// The releases of kubeadm that changed which versions of its configuration it reads.
const (
	firstWithV1beta4    = 31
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
	case version == "v1beta4" && c.Minor != 0 && c.Minor < firstWithV1beta4:
		unreadable("kubeadm cannot read v1beta4 before 1.31.",
			"Write this as v1beta3, or use an image with a newer kubeadm.")
	case version == "v1beta3" && c.Minor >= firstWithoutV1beta3:
		unreadable("kubeadm cannot read v1beta3 from 1.37 on.",
			"Write this as v1beta4. The command kubeadm config migrate of 1.36 does that.")
	}
	c.fit(document, structure().Get(document.Str("kind")), document.Str("kind"), version)
}

// fit holds a field against its part of the structure.
func (c *checker) fit(field, wanted *yamltree.Node, name, version string) {
	if !isSet(field) || placeholder.Is(field) || wanted.Str() == "any" {
		return
	}
	if requirement := unmet(field, wanted); requirement != "" {
		found := refusal(field, name, requirement)
		if field.Typed != nil && wanted.Str() == "string" {
			found = found.Fixf("Put the value in quotes.")
		} else if strings.HasSuffix(name, "xtraArgs") {
			found = found.Fixf("Write it as a mapping in v1beta3, and as a list of names and values in v1beta4.")
		}
		c.add(field.Str(), found)
		return
	}
	for _, item := range field.List() {
		c.fit(item, wanted.Items[0], "an item of "+name, version)
	}
	for _, key := range field.Keys() {
		if part := yamltree.FirstOf(wanted.Get(key), wanted.Get(key+" "+version), wanted.Get("*")); part != nil {
			c.fit(field.Get(key), part, key, version)
		} else if !placeholder.In(key) {
			c.unknownField(field.At(key), wanted, name, key, version)
		}
	}
}

// unknownField is a warning, because kubeadm init and join go on. Only kubeadm config validate stops there.
func (c *checker) unknownField(at pos.Origin, wanted *yamltree.Node, parent, key, version string) {
	found := finding.FieldIgnored.At(at, "In %s, %s has no field %s, so kubeadm ignores it.", version, parent, key).
		About(finding.Value(key)).Fixf("Correct its name or its place, or remove it.")
	var names []string
	for _, name := range wanted.Keys() {
		names = append(names, strings.TrimSuffix(name, " "+version))
	}
	if meant := text.Closest(key, names); meant != "" {
		found = found.Fixf("Write %s.", meant)
	}
	c.add("", found)
}

// unmet completes "It must" for a field of the wrong type, and returns "" for any other.
func unmet(field, wanted *yamltree.Node) string {
	isString := field.Is(yamltree.Scalar) && field.Typed == nil
	switch {
	case wanted.Is(yamltree.List):
		return unless(field.Is(yamltree.List), "be a list")
	case wanted.Is(yamltree.Mapping):
		return unless(field.Is(yamltree.Mapping), "be a mapping")
	case wanted.Text == "boolean":
		_, isBoolean := field.Typed.(bool)
		return unless(isBoolean, "be true or false")
	case wanted.Text == "number":
		number, isNumber := field.Typed.(int)
		return unless(isNumber && number <= math.MaxInt32, "be a whole number")
	case wanted.Text == "duration":
		_, err := time.ParseDuration(field.Text)
		return unless(isString && err == nil, "be a duration such as 1h30m")
	case wanted.Text == "time":
		_, err := time.Parse(time.RFC3339, field.Text)
		return unless(err == nil, "be a time such as 2030-01-31T12:00:00Z")
	}
	return unless(isString, "be a string")
}

func unless(isMet bool, requirement string) string {
	if isMet {
		return ""
	}
	return requirement
}
