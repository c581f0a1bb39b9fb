// Package class works out the templates that each pool of a ClusterClass boots from, once the class has patched them.
package class

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/gotemplate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// The groups of machines, named as their built-in variables are.
const (
	controlPlane      = "controlPlane"
	machineDeployment = "machineDeployment"
	machinePool       = "machinePool"
)

var workerGroups = []string{machineDeployment, machinePool}

// Pool is the control plane, a MachineDeployment or a MachinePool of a Cluster's topology. A part of the class that no
// Cluster uses gives one too.
type Pool struct {
	// Name is the one in the topology, or else the name of the pool's class. The control plane has that of its template.
	Name string
	// Template is the Kubeadm template as it was written.
	Template manifest.Document
	// Cluster and Infrastructure, which is the template of the provider's machine, are nil if the input lacks them.
	Cluster, Infrastructure *yamltree.Node
	// ControlPlane is that of the same Cluster, which may be the Pool itself. It is nil if the input lacks it.
	ControlPlane *Pool
	// Unchecked names the class's variables that have a rule which is not applied.
	Unchecked []string

	class *clusterClass
	group string
	// definition is the pool's part of the class, and topology its part of the Cluster, or nil.
	definition, topology *yamltree.Node
	// reference is how the class names the Template.
	reference *yamltree.Node
}

// Version returns the Kubernetes version that the Cluster asks for, or nil.
func (p *Pool) Version() *yamltree.Node { return p.Cluster.Get("spec", "topology", "version") }

// isInTopology is false for a part of the class that no Cluster in the input uses.
func (p *Pool) isInTopology() bool {
	return p.Cluster != nil && (p.topology != nil || p.group == controlPlane)
}

// Taints returns those that Cluster API puts on the pool's Nodes through the API.
func (p *Pool) Taints() *yamltree.Node {
	return yamltree.FirstOf(p.topology.Get("taints"), p.definition.Get("taints"))
}

// clusterClass is a ClusterClass with what is worked out once for all of its pools.
type clusterClass struct {
	*yamltree.Node
	*reader
	// findings are the faults for which the cluster refuses the class itself.
	findings  []finding.Finding
	unchecked []string
}

type reader struct {
	index    *manifest.Index
	renderer gotemplate.Renderer
	pools    []*Pool
	missing  []finding.Finding
	// checked has the faults of each item of variables, since all pools of a Cluster have the same.
	checked map[*yamltree.Node][]finding.Finding
	steps   int
	// err is the first limit that was passed.
	err error
}

// Pools returns the pools of all the classes in the input, and reports the references that lead nowhere.
func Pools(index *manifest.Index) ([]*Pool, []finding.Finding, error) {
	r := &reader{index: index, checked: map[*yamltree.Node][]finding.Finding{}}
	clusters := map[*yamltree.Node][]*yamltree.Node{}
	for _, cluster := range index.OfKind("Cluster") {
		class := r.classOf(cluster.Node)
		clusters[class] = append(clusters[class], cluster.Node)
	}
	for _, written := range index.OfKind("ClusterClass") {
		class := &clusterClass{Node: written.Node, reader: r}
		class.addPools(clusters[written.Node])
	}
	return r.pools, r.missing, r.err
}

// classOf returns nil for a Cluster that has no topology, or whose class is not in the input.
func (r *reader) classOf(cluster *yamltree.Node) *yamltree.Node {
	topology := cluster.Get("spec", "topology")
	name := yamltree.FirstOf(topology.Get("classRef", "name"), topology.Get("class"))
	if name == nil {
		return nil
	}
	reference := topology.Get("classRef").With(name, "name").
		With(yamltree.NewString("ClusterClass", name.Origin), "kind")
	if namespace := topology.Get("classNamespace"); namespace != nil {
		reference = reference.With(namespace, "namespace")
	}
	class := r.index.Find(cluster, reference).Node
	all := r.index.OfKind("ClusterClass")
	if class == nil && len(all) == 1 && placeholder.In(name.Text+all[0].Str("metadata", "name")) {
		return all[0].Node
	}
	if class == nil {
		r.missing = append(r.missing, r.index.Missing(reference))
	}
	return class
}

// workers returns a class's definitions of one group, or a topology's pools.
func workers(parent *yamltree.Node, group string) []*yamltree.Node {
	return parent.List("workers", group+"s")
}

func (c *clusterClass) addPools(clusters []*yamltree.Node) {
	spec := c.Get("spec")
	definitions := len(workers(spec, machineDeployment)) + len(workers(spec, machinePool))
	if max(definitions, len(spec.List("patches")), len(spec.List("variables"))) > maxItems {
		c.stop("there are too many pools, patches or variables: the limit is %d", maxItems)
	}
	if c.err != nil {
		return
	}
	c.unchecked = c.uncheckedVariables()
	c.checkPatches()
	if len(clusters) == 0 {
		clusters = []*yamltree.Node{nil}
	}
	isUsed := map[*yamltree.Node]bool{}
	var planes []*Pool
	for _, cluster := range clusters {
		planes = append(planes, c.addCluster(cluster, isUsed))
	}
	for _, group := range workerGroups {
		for _, definition := range workers(spec, group) {
			if !isUsed[definition] {
				c.add(&Pool{
					Name: definition.Str("class"), Cluster: clusters[0], ControlPlane: planes[0],
					group: group, definition: definition,
				})
			}
		}
	}
}

// addCluster adds the pools of a topology, and returns its control plane.
func (c *clusterClass) addCluster(cluster *yamltree.Node, isUsed map[*yamltree.Node]bool) *Pool {
	topology := cluster.Get("spec", "topology")
	plane := c.add(&Pool{
		Cluster: cluster, group: controlPlane,
		definition: c.Get("spec", controlPlane), topology: topology.Get(controlPlane),
	})
	if plane != nil {
		plane.ControlPlane = plane
	}
	for _, group := range workerGroups {
		for _, pool := range workers(topology, group) {
			if !c.spend(maxItems) {
				return plane
			}
			definition := c.definitionOf(pool, group)
			isUsed[definition] = true
			c.add(&Pool{
				Name: pool.Str("name"), Cluster: cluster, ControlPlane: plane,
				group: group, definition: definition, topology: pool,
			})
		}
	}
	return plane
}

func (c *clusterClass) definitionOf(pool *yamltree.Node, group string) *yamltree.Node {
	definitions := workers(c.Get("spec"), group)
	name := pool.Str("class")
	if definition := withField(definitions, "class", name); definition != nil {
		return definition
	}
	isOpen := func(definition *yamltree.Node) bool { return placeholder.In(name + definition.Str("class")) }
	if len(definitions) == 1 && isOpen(definitions[0]) {
		return definitions[0]
	}
	if name != "" && !slices.ContainsFunc(definitions, isOpen) {
		c.missing = append(c.missing, schema.Refusal(pool.At("class"), "the ClusterClass has no %s class named %s.",
			group, name).Fixf("Name one of its classes."))
	}
	return nil
}

// withField returns the first item in which a field has a value, or nil.
func withField(items []*yamltree.Node, field, value string) *yamltree.Node {
	for _, item := range items {
		if item.Str(field) == value {
			return item
		}
	}
	return nil
}

// templateRef returns a class's reference to a template, in the form of v1beta1 or of v1beta2.
func templateRef(definition *yamltree.Node, part string) *yamltree.Node {
	holder := yamltree.FirstOf(definition.Get("template", part), definition.Get(part), definition)
	return yamltree.FirstOf(holder.Get("ref"), holder.Get("templateRef"))
}

// add returns nil if the pool does not boot from a Kubeadm template of the input.
func (c *clusterClass) add(pool *Pool) *Pool {
	pool.class, pool.Unchecked = c, c.unchecked
	pool.reference = templateRef(pool.definition, "bootstrap")
	if kind := pool.reference.Str("kind"); schema.ConfigPaths[kind] == nil || !strings.HasSuffix(kind, "Template") {
		return nil
	}
	pool.Template = c.index.Find(c.Node, pool.reference)
	if pool.Template.Node == nil {
		c.missing = append(c.missing, c.index.Missing(pool.reference))
		return nil
	}
	pool.Name = cmp.Or(pool.Name, pool.Template.Str("metadata", "name"))
	if pool.group != controlPlane {
		pool.Infrastructure = c.index.Find(c.Node, templateRef(pool.definition, "infrastructure")).Node
	}
	if c.pools = append(c.pools, pool); len(c.pools) > maxPools {
		c.stop("there are too many pools: the limit is %d", maxPools)
	}
	return pool
}
