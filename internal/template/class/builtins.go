package class

import (
	"cmp"
	"maps"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// builtins is the variable "builtin" while it is being built.
type builtins struct{ *yamltree.Node }

func (b builtins) set(path string, value *yamltree.Node) {
	if value.Is(yamltree.Null) {
		return
	}
	parent := b.Node
	steps := variablePath(path)
	for _, step := range steps[:len(steps)-1] {
		if parent.Fields[step] == nil {
			parent.Fields[step] = yamltree.NewMapping(b.Origin)
		}
		parent = parent.Fields[step]
	}
	parent.Fields[steps[len(steps)-1]] = value
}

// setText sets a placeholder if the text is empty. It is named for its variable, since the result may show it.
func (b builtins) setText(path, text string) {
	b.set(path, yamltree.NewString(cmp.Or(text, "${builtin."+path+"}"), b.Origin))
}

// setMetadata merges labels and annotations, of which the later ones win. Cluster API adds a label to every object.
func (b builtins) setMetadata(path, clusterName string, layers ...*yamltree.Node) {
	for _, name := range []string{"labels", "annotations"} {
		merged := yamltree.NewMapping(b.Origin)
		for _, layer := range layers {
			maps.Copy(merged.Fields, layer.Get(name).Editable().Fields)
		}
		if name == "labels" {
			merged.Fields["cluster.x-k8s.io/cluster-name"] = yamltree.NewString(clusterName, b.Origin)
		}
		if len(merged.Fields) > 0 {
			b.set(path+".metadata."+name, merged)
		}
	}
}

// builtins returns the variable "builtin", in which what only the running cluster knows is a placeholder.
func (p *patcher) builtins() *yamltree.Node {
	b := builtins{yamltree.NewMapping(p.definition.Origin)}
	p.setClusterBuiltins(b)
	b.setText(p.group+".name", "")
	b.setText(p.group+".version", p.version)
	b.set(p.group+".replicas", p.topology.Get("replicas"))
	if p.topology == nil {
		b.setText(p.group+".replicas", "")
	}
	b.setMetadata(p.group, b.Str("cluster", "name"),
		p.definition.Get("template", "metadata"), p.definition.Get("metadata"), p.topology.Get("metadata"))
	if p.group == controlPlane {
		b.setText("controlPlane.machineTemplate.infrastructureRef.name", "")
		return b.Node
	}
	b.setText(p.group+".class", p.definition.Str("class"))
	b.setText(p.group+".topologyName", p.topology.Str("name"))
	b.setText(p.group+".bootstrap.configRef.name", "")
	b.setText(p.group+".infrastructureRef.name", "")
	return b.Node
}

func (p *patcher) setClusterBuiltins(b builtins) {
	metadata := p.Cluster.Get("metadata")
	for _, name := range []string{"name", "namespace", "uid"} {
		b.setText("cluster."+name, metadata.Str(name))
	}
	b.setMetadata("cluster", b.Str("cluster", "name"), metadata)
	class := p.class.Get("metadata")
	namespace := cmp.Or(class.Str("namespace"), metadata.Str("namespace"))
	b.setText("cluster.topology.version", p.version)
	b.setText("cluster.topology.class", class.Str("name"))
	b.setText("cluster.topology.classRef.name", class.Str("name"))
	b.setText("cluster.topology.classNamespace", namespace)
	b.setText("cluster.topology.classRef.namespace", namespace)
	network := p.Cluster.Get("spec", "clusterNetwork")
	b.set("cluster.network.serviceDomain", network.Get("serviceDomain"))
	for _, name := range []string{"services", "pods"} {
		blocks := network.Get(name, "cidrBlocks")
		if !blocks.Is(yamltree.List) && (p.Cluster == nil || network.Get(name) != nil) {
			blocks = yamltree.NewList(b.Origin, yamltree.NewString("${builtin.cluster.network."+name+"}", b.Origin))
		}
		b.set("cluster.network."+name, blocks)
	}
}
