// Package kubeadmconfig tells what kubeadm refuses in its configuration, and what keeps the control plane that it
// describes from starting. It does not look at the image. A finding shows names and paths, but no other value.
package kubeadmconfig

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Config is what one run of kubeadm reads.
type Config struct {
	// Node is the InitConfiguration or the JoinConfiguration.
	Node *yamltree.Node
	// Cluster is the ClusterConfiguration. It is judged only for kubeadm init, since a join fetches it.
	Cluster *yamltree.Node
	Joins   bool
	// FromClusterAPI means that both have passed Cluster API's schema, and that it fills in what they leave out.
	FromClusterAPI bool
	// IsPartial means that lines with placeholders were left out, so nothing can be said to be missing.
	IsPartial      bool
	IsControlPlane bool
	IsWindows      bool
	// Minor is the 34 of kubeadm 1.34, and ClusterMinor that of the control plane. Each is 0 if it is not known.
	Minor, ClusterMinor int
	// MayPatch reports whether a patch may change a field in the pod of a program, such as kube-apiserver.
	MayPatch func(program, field string) bool
}

// Fault is a finding, and the text that a command would have to edit to put it right.
type Fault struct {
	finding.Finding
	Written string
}

type checker struct {
	Config
	faults []Fault
}

// Check returns the faults of a configuration. Nothing is said about a value that has a placeholder.
func Check(config Config) []Fault {
	c := checker{Config: config}
	if c.Joins {
		c.Cluster = nil
	}
	if !c.FromClusterAPI {
		c.document(c.Node)
		c.document(c.Cluster)
	}
	c.values()
	c.relations()
	c.subnets()
	c.ownGates()
	if c.IsControlPlane {
		c.taints()
	}
	for _, program := range programs {
		c.arguments(program)
	}
	return c.faults
}

func (c *checker) add(written string, found finding.Finding) {
	c.faults = append(c.faults, Fault{found, written})
}

// refuse reports a field at which kubeadm stops. The requirement completes "It must".
func (c *checker) refuse(field *yamltree.Node, name, requirement string) {
	c.add(field.Str(), refusal(field, name, requirement))
}

func refusal(field *yamltree.Node, name, requirement string) finding.Finding {
	return finding.TemplateInvalid.At(field.At(), "kubeadm refuses this: %s must %s.", name, requirement).
		About(finding.Value(name)).Stopping().Fixf("Correct the template.")
}

// isKnown reports whether a field has a text, and all of it is known.
func isKnown(field *yamltree.Node) bool { return field.Str() != "" && !placeholder.Is(field) }

func isSet(field *yamltree.Node) bool { return !field.Is(yamltree.Null) }

// Arguments returns a list or a mapping of extra arguments as a list, whose items have a name and a value.
func Arguments(given *yamltree.Node) []*yamltree.Node {
	items := slices.Clone(given.List())
	for _, name := range given.Keys() {
		at := given.At(name)
		items = append(items, yamltree.NewMapping(at).With(yamltree.NewString(name, at), "name").
			With(given.Get(name), "value"))
	}
	return items
}

// ownGates are kubeadm's feature gates, which are not those of Kubernetes.
var ownGates = history{
	"ControlPlaneKubeletLocalMode":     {31, 35},
	"EtcdLearnerMode":                  {27, 32},
	"IPv6DualStack":                    {16, 23},
	"NodeLocalCRISocket":               {32, 36},
	"PublicKeysECDSA":                  {19, 36},
	"RootlessControlPlane":             {22, tables.Newest},
	"UnversionedKubeletConfigMap":      {22, 25},
	"UpgradeAddonsBeforeControlPlane":  {28, 30},
	"WaitForAllControlPlaneComponents": {30, 34},
}

func (c *checker) ownGates() {
	gates := c.Cluster.Get("featureGates")
	for _, name := range gates.Keys() {
		lack := ownGates.lacks(name, c.Minor, tables.Newest)
		if lack == nil {
			continue
		}
		found := lack.finding(finding.TemplateInvalid, gates.At(name), "kubeadm", "feature gate "+name)
		if _, isOfKubernetes := kubernetesGates()[name]; isOfKubernetes {
			found = found.Fixf("Remove it. Kubernetes' own gates go in each program's extra argument feature-gates.")
		}
		c.add(name, found.About(finding.Value(name)).Stopping())
	}
}

// find returns the fields at a path such as apiServer.certSANs[], in which [] stands for each item of a list.
func find(root *yamltree.Node, path string) []*yamltree.Node {
	head, rest, isList := strings.Cut(path, "[]")
	field := root.Get(strings.FieldsFunc(head, func(r rune) bool { return r == '.' })...)
	if !isList {
		return []*yamltree.Node{field}
	}
	var fields []*yamltree.Node
	for _, item := range field.List() {
		fields = append(fields, find(item, rest)...)
	}
	return fields
}

// unless returns a requirement that is not met, and otherwise "".
func unless(isMet bool, requirement string) string {
	if isMet {
		return ""
	}
	return requirement
}

// MayHave reports whether a list has an item, in any case, or a placeholder that may become it.
func MayHave(list *yamltree.Node, text string) bool {
	return list.Holds(func(item *yamltree.Node) bool { return strings.EqualFold(item.Text, text) || placeholder.Is(item) })
}
