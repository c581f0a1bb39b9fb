package kubeadm

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// link fills in what other objects say about each Object.
func (r *reader) link() error {
	for _, owner := range r.index.OfKind("MachineDeployment", "MachinePool", "MachineSet", "Machine") {
		r.linkMachine(owner.Node, yamltree.FirstOf(owner.Get("spec", "template", "spec"), owner.Get("spec")))
	}
	r.linkControlPlanes()
	if err := r.addPools(); err != nil {
		return err
	}
	r.linkKubeadmDocuments()
	for _, object := range r.objects {
		object.inherit()
		object.findUnreadArguments()
		object.OS = cmp.Or(object.OS, osFromSpec(object))
	}
	return r.linkBase()
}

// follow returns the object that a reference names. It reports a missing one, unless that may have been deleted.
func (r *reader) follow(from, reference *yamltree.Node) *Object {
	object := r.objectOf[r.index.Find(from, reference).Node]
	isLasting := from.Str("kind") != "Machine" && from.Str("kind") != "MachineSet"
	isOurs := schema.ConfigPaths[reference.Str("kind")] != nil && !placeholder.IsWhole(reference.Str("name"))
	if object == nil && isLasting && isOurs {
		r.findings = append(r.findings, r.index.Missing(reference))
	}
	return object
}

func (o *Object) addVersion(version *yamltree.Node) {
	const mostVersions = 21
	isSame := func(other *yamltree.Node) bool { return other.Text == version.Text }
	if version.Str() != "" && len(o.Versions) < mostVersions && !slices.ContainsFunc(o.Versions, isSame) {
		o.Versions = append(o.Versions, version)
	}
	o.unrendered = o.unrendered || placeholder.HasVariable(version.Str())
}

func (r *reader) linkMachine(owner, machine *yamltree.Node) {
	object := r.follow(owner, machine.Get("bootstrap", "configRef"))
	if object == nil {
		return
	}
	if owner.Str("kind") != "Machine" {
		object.Roles = []Role{Worker}
	} else if hasControlPlaneLabel(owner) {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
	}
	// One object stands for all its pools, so it keeps the taints that they all have.
	object.nodeTaints = slices.DeleteFunc(slices.Clone(machine.List("taints")), func(taint *yamltree.Node) bool {
		isSame := func(other *yamltree.Node) bool { return taintText(other) == taintText(taint) }
		return object.hasMachines && !slices.ContainsFunc(object.nodeTaints, isSame)
	})
	object.hasMachines = true
	object.addVersion(machine.Get("version"))
	object.clusterName = cmp.Or(owner.Str("spec", "clusterName"), machine.Str("clusterName"), object.clusterName)
	object.OS = cmp.Or(object.OS, osFromMachine(r.index.Find(owner, machine.Get("infrastructureRef")).Node))
}

// linkControlPlanes gives each object the control plane of the cluster that it names.
func (r *reader) linkControlPlanes() {
	// What kubectl prints often lacks the Cluster, but then the control plane has its name in a label.
	var clusters manifest.Index
	controlPlaneOf := map[*yamltree.Node]*Object{}
	add := func(cluster *yamltree.Node, controlPlane *Object) {
		clusters.Add(manifest.Document{Node: cluster})
		controlPlaneOf[cluster] = controlPlane
	}
	for _, object := range r.objects {
		if object.Kind == "KubeadmControlPlane" && object.clusterName != "" {
			add(object.namedCluster(), object)
		}
	}
	for _, cluster := range r.index.OfKind("Cluster") {
		if controlPlane := r.follow(cluster.Node, cluster.Get("spec", "controlPlaneRef")); controlPlane != nil {
			controlPlane.network = cluster.Get("spec", "clusterNetwork")
			add(cluster.Node, controlPlane)
		}
	}
	for _, object := range r.objects {
		if object.clusterName != "" {
			cluster := object.namedCluster()
			object.controlPlane = controlPlaneOf[clusters.Find(cluster, cluster).Node]
		}
	}
}

// namedCluster returns the least of a Cluster that can be found, and that is also a reference to itself.
func (o *Object) namedCluster() *yamltree.Node {
	name := yamltree.NewString(o.clusterName, o.Origin)
	return yamltree.NewMapping(o.Origin).With(yamltree.NewString("Cluster", o.Origin), "kind").With(name, "name").
		With(name, "metadata", "name").With(yamltree.NewString(o.Namespace, o.Origin), "metadata", "namespace")
}

// inherit gives an object the settings of its control plane, which kubeadm fetches from the cluster when it joins.
func (o *Object) inherit() {
	if o.isClusterAPI() && o.Roles[0] != Worker {
		o.controlPlane = o
	}
	if o.controlPlane != nil {
		o.cluster = o.controlPlane.spec.Get("clusterConfiguration")
		o.network = o.controlPlane.network
		o.ControlPlaneVersion = o.controlPlane.Version()
	}
}

// nearest returns a function that finds the document in a source, or else the only one of all.
func nearest(documents []manifest.Document) func(source string) *yamltree.Node {
	bySource := map[string]*yamltree.Node{}
	for _, doc := range documents {
		bySource[doc.Origin.File] = doc.Node
	}
	return func(source string) *yamltree.Node {
		if len(documents) == 1 {
			return documents[0].Node
		}
		return bySource[source]
	}
}

// linkKubeadmDocuments deals with the documents that may stand beside an InitConfiguration.
func (r *reader) linkKubeadmDocuments() {
	clusterFor := nearest(r.index.OfKind("ClusterConfiguration"))
	proxyFor := nearest(r.index.OfKind("KubeProxyConfiguration"))
	isForInit := map[string]bool{}
	for _, doc := range r.index.OfKind("InitConfiguration", "ClusterConfiguration") {
		isForInit[doc.Origin.File] = true
	}
	for _, object := range r.objects {
		if !object.isClusterAPI() {
			object.cluster = clusterFor(object.Origin.File)
			object.addVersion(object.cluster.Get("kubernetesVersion"))
			object.ControlPlaneVersion = object.Version()
		}
		if proxy := proxyFor(object.Origin.File); proxy != nil && !isForInit[proxy.Origin.File] {
			object.findings.add(kubeProxyIgnored(proxy.At("kind")))
		}
	}
}

func kubeProxyIgnored(at Origin) finding.Finding {
	return finding.KubeProxyIgnored.At(at, "This KubeProxyConfiguration has no effect. "+
		"kubeadm reads one only as a document of the file that is given to kubeadm init.").
		Fixf("Follow the manual's recipe for kube-proxy, or remove it.")
}

// linkBase gives each object the cluster's KubeletConfiguration: the one in its own source, or else the only one.
func (r *reader) linkBase() error {
	const anySource = ""
	first, rivalry := map[string]*yamltree.Node{}, map[string]error{}
	for _, base := range r.bases {
		for _, source := range []string{base.Origin.File, anySource} {
			first[source] = cmp.Or(first[source], base.Node)
			if rivalry[source] == nil && !reflect.DeepEqual(first[source].Plain(), base.Plain()) {
				rivalry[source] = fmt.Errorf("%s and %s are different KubeletConfigurations; give only the cluster's",
					first[source].Origin, base.Origin)
			}
		}
	}
	for _, object := range r.objects {
		source := object.Origin.File
		if first[source] == nil {
			source = anySource
		}
		if object.base = first[source]; rivalry[source] != nil {
			return rivalry[source]
		}
	}
	return nil
}
