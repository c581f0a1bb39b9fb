package kubeadm

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// address names an object. With a source, it names the one in that source.
type address struct{ source, namespace, kind, name string }

// index finds things by their address. It prefers the source of the reference, because the files of a folder often
// use the same names.
type index[T any] map[address]T

func (x index[T]) add(a address, thing T) {
	a.namespace = cmp.Or(a.namespace, "default")
	x[a] = thing
	a.source = ""
	x[a] = thing
}

func (x index[T]) find(a address) T {
	a.namespace = cmp.Or(a.namespace, "default")
	if thing, found := x[a]; found {
		return thing
	}
	a.source = ""
	return x[a]
}

func addressOf(doc *yamltree.Node) address {
	return address{doc.Origin.File, doc.Str("metadata", "namespace"), doc.Str("kind"), doc.Str("metadata", "name")}
}

func referredTo(from, ref *yamltree.Node) address {
	namespace := cmp.Or(ref.Str("namespace"), from.Str("metadata", "namespace"))
	return address{from.Origin.File, namespace, ref.Str("kind"), ref.Str("name")}
}

// linker fills in what other objects say about each Object.
type linker struct {
	objects   index[*Object]
	documents index[*yamltree.Node]
	// controlPlanes has each control plane by the address of its Cluster.
	controlPlanes index[*Object]
	// classOf has the control plane in the ClusterClass of a worker's template.
	classOf map[*Object]*Object
}

func (r *reader) link() error {
	l := linker{
		objects: index[*Object]{}, documents: index[*yamltree.Node]{},
		controlPlanes: index[*Object]{}, classOf: map[*Object]*Object{},
	}
	for _, object := range r.objects {
		l.objects.add(address{object.Origin.File, object.Namespace, object.Kind, object.Name}, object)
		// What kubectl prints often lacks the Cluster, but then the control plane has its name in a label.
		if object.Kind == "KubeadmControlPlane" && object.clusterName != "" {
			l.controlPlanes.add(object.clusterAddress(), object)
		}
	}
	for _, doc := range r.all {
		l.documents.add(addressOf(doc.Node), doc.Node)
	}
	for _, pool := range slices.Concat(r.byKind["MachineDeployment"], r.byKind["MachinePool"], r.byKind["MachineSet"]) {
		l.linkMachine(pool.Node, pool.Get("spec", "template", "spec"))
	}
	for _, machine := range r.byKind["Machine"] {
		l.linkMachine(machine.Node, machine.Get("spec"))
	}
	clustersOfClass := map[*yamltree.Node][]*yamltree.Node{}
	for _, cluster := range r.byKind["Cluster"] {
		class := l.linkCluster(cluster.Node)
		clustersOfClass[class] = append(clustersOfClass[class], cluster.Node)
	}
	for _, class := range r.byKind["ClusterClass"] {
		l.linkClass(class.Node, clustersOfClass[class.Node])
	}
	r.linkKubeadmDocuments()
	for _, object := range r.objects {
		l.inherit(object)
		object.OS = cmp.Or(object.OS, osFromSpec(object))
	}
	return r.linkBase()
}

func (o *Object) clusterAddress() address {
	return address{o.Origin.File, o.Namespace, "Cluster", o.clusterName}
}

func (o *Object) addVersion(version *yamltree.Node) {
	const mostOtherVersions = 20
	if version.Str() == "" || version.Text == o.Version.Text {
		return
	}
	o.unrendered = o.unrendered || placeholder.HasVariable(version.Text)
	isSame := func(other Version) bool { return other.Text == version.Text }
	if o.Version.Text == "" {
		o.Version = Version{version.Text, version.Origin}
	} else if len(o.OtherVersions) < mostOtherVersions && !slices.ContainsFunc(o.OtherVersions, isSame) {
		o.OtherVersions = append(o.OtherVersions, Version{version.Text, version.Origin})
	}
}

func (l *linker) linkMachine(owner, machine *yamltree.Node) {
	object := l.objects.find(referredTo(owner, machine.Get("bootstrap", "configRef")))
	if object == nil {
		return
	}
	if owner.Str("kind") == "Machine" && hasControlPlaneLabel(owner) {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
	}
	object.addVersion(machine.Get("version"))
	object.clusterName = cmp.Or(owner.Str("spec", "clusterName"), machine.Str("clusterName"), object.clusterName)
	object.OS = cmp.Or(object.OS, osFromMachine(l.documents.find(referredTo(owner, machine.Get("infrastructureRef")))))
}

// linkCluster returns the Cluster's ClusterClass, or nil.
func (l *linker) linkCluster(cluster *yamltree.Node) *yamltree.Node {
	controlPlane := l.objects.find(referredTo(cluster, cluster.Get("spec", "controlPlaneRef")))
	if controlPlane != nil {
		controlPlane.network = cluster.Get("spec", "clusterNetwork")
		l.controlPlanes.add(addressOf(cluster), controlPlane)
	}
	topology := cluster.Get("spec", "topology")
	class := referredTo(cluster, topology.Get("classRef"))
	class.kind = "ClusterClass"
	class.name = cmp.Or(class.name, topology.Str("class"))
	class.namespace = cmp.Or(topology.Str("classNamespace"), class.namespace)
	return l.documents.find(class)
}

// templateRef returns a ClusterClass's reference to a template, in the form of v1beta1 or of v1beta2.
func templateRef(holder *yamltree.Node) *yamltree.Node {
	return yamltree.FirstOf(holder.Get("ref"), holder.Get("templateRef"))
}

func poolsOf(class *yamltree.Node) []*yamltree.Node {
	workers := class.Get("spec", "workers")
	return slices.Concat(workers.List("machineDeployments"), workers.List("machinePools"))
}

func (l *linker) linkClass(class *yamltree.Node, clusters []*yamltree.Node) {
	linkTemplate := func(holder *yamltree.Node, poolClass string) *Object {
		object := l.objects.find(referredTo(class, templateRef(holder)))
		if object == nil {
			return nil
		}
		for _, cluster := range clusters {
			object.addVersion(cluster.Get("spec", "topology", "version"))
			object.network = cluster.Get("spec", "clusterNetwork")
		}
		for _, patch := range class.List("spec", "patches") {
			found := ClassPatch{class.Str("metadata", "name"), patch.Str("name"), patch.Origin}
			isWanted := len(object.ClassPatches) < maxClassItems && !slices.Contains(object.ClassPatches, found)
			if isWanted && couldChange(patch, object.Kind, poolClass) {
				object.ClassPatches = append(object.ClassPatches, found)
			}
		}
		return object
	}
	controlPlane := linkTemplate(class.Get("spec", "controlPlane"), "")
	for _, pool := range poolsOf(class) {
		templates := yamltree.FirstOf(pool.Get("template"), pool)
		if object := linkTemplate(templates.Get("bootstrap"), pool.Str("class")); object != nil {
			machine := l.documents.find(referredTo(class, templateRef(templates.Get("infrastructure"))))
			object.OS = cmp.Or(object.OS, osFromMachine(machine))
			l.classOf[object] = controlPlane
		}
	}
}

// besideKubelet matches the paths of a template that have no bearing on kubelet's start.
var besideKubelet = lazy.Regexp(`^/spec/template/spec/(kubeadmConfigSpec/)?` +
	`(users|ntp|verbosity|clusterConfiguration/(apiServer|controllerManager|scheduler|etcd|dns))(/|$)`)

func couldChange(patch *yamltree.Node, kind, poolClass string) bool {
	if !patch.Get("external").Is(yamltree.Null) {
		return true
	}
	for _, definition := range patch.List("definitions") {
		selector := definition.Get("selector")
		if selector.Str("kind") != kind || poolClass != "" && !selectsPool(selector.Get("matchResources"), poolClass) {
			continue
		}
		for _, operation := range definition.List("jsonPatches") {
			if !besideKubelet().MatchString(operation.Str("path")) {
				return true
			}
		}
	}
	return false
}

func selectsPool(match *yamltree.Node, poolClass string) bool {
	names := slices.Concat(match.List("machineDeploymentClass", "names"), match.List("machinePoolClass", "names"))
	return slices.ContainsFunc(names, func(name *yamltree.Node) bool {
		prefix, suffix, isPattern := strings.Cut(name.Text, "*")
		return name.Text == poolClass ||
			isPattern && strings.HasPrefix(poolClass, prefix) && strings.HasSuffix(poolClass, suffix)
	})
}

// inherit gives an object the settings of its control plane, which kubeadm fetches from the cluster when it joins.
func (l *linker) inherit(object *Object) {
	if !object.isClusterAPI() {
		return
	}
	controlPlane := cmp.Or(l.classOf[object], l.controlPlanes.find(object.clusterAddress()))
	if object.Roles[0] != Worker {
		controlPlane = object
	}
	if controlPlane != nil {
		object.cluster = controlPlane.spec.Get("clusterConfiguration")
		object.network = controlPlane.network
		object.ControlPlaneVersion = controlPlane.Version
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
	clusterFor := nearest(r.byKind["ClusterConfiguration"])
	proxyFor := nearest(r.byKind["KubeProxyConfiguration"])
	isForInit := map[string]bool{}
	for _, doc := range slices.Concat(r.byKind["InitConfiguration"], r.byKind["ClusterConfiguration"]) {
		isForInit[doc.Origin.File] = true
	}
	for _, object := range r.objects {
		if !object.isClusterAPI() {
			object.cluster = clusterFor(object.Origin.File)
			object.addVersion(object.cluster.Get("kubernetesVersion"))
			object.ControlPlaneVersion = object.Version
		}
		if proxy := proxyFor(object.Origin.File); proxy != nil && !isForInit[proxy.Origin.File] {
			object.notes.add(KubeProxyIgnored, proxy.At("kind"), kubeProxyMessage)
		}
	}
}

const kubeProxyMessage = "This KubeProxyConfiguration has no effect. " +
	"kubeadm reads one only as a document of the file that is given to kubeadm init."

// linkBase gives each object the cluster's KubeletConfiguration: the one in its own source, or else the only one.
func (r *reader) linkBase() error {
	bases := r.byKind["KubeletConfiguration"]
	if len(bases) == 0 {
		return nil
	}
	differ := func(a, b *yamltree.Node) bool { return !reflect.DeepEqual(a.Plain(), b.Plain()) }
	ambiguous := func(a, b *yamltree.Node) error {
		return fmt.Errorf("%s and %s are different KubeletConfigurations; give only the cluster's", a.Origin, b.Origin)
	}
	bySource := map[string]*yamltree.Node{}
	var rival *yamltree.Node
	for _, base := range bases {
		if earlier := bySource[base.Origin.File]; earlier != nil && differ(earlier, base.Node) {
			return ambiguous(earlier, base.Node)
		}
		bySource[base.Origin.File] = base.Node
		if rival == nil && differ(bases[0].Node, base.Node) {
			rival = base.Node
		}
	}
	for _, object := range r.objects {
		object.base = bySource[object.Origin.File]
		if object.base == nil && rival != nil {
			return ambiguous(bases[0].Node, rival)
		}
		object.base = cmp.Or(object.base, bases[0].Node)
	}
	return nil
}
