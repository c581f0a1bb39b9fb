package kubeadm

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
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

func addressOf(doc *value) address {
	return address{doc.origin.File, doc.str("metadata", "namespace"), doc.str("kind"), doc.str("metadata", "name")}
}

func referredTo(from, ref *value) address {
	namespace := cmp.Or(ref.str("namespace"), from.str("metadata", "namespace"))
	return address{from.origin.File, namespace, ref.str("kind"), ref.str("name")}
}

// linker fills in what other objects say about each Object.
type linker struct {
	objects   index[*Object]
	documents index[*value]
	// controlPlanes has each control plane by the address of its Cluster.
	controlPlanes index[*Object]
	// classOf has the control plane in the ClusterClass of a worker's template.
	classOf map[*Object]*Object
}

func (r *reader) link() error {
	l := linker{
		objects: index[*Object]{}, documents: index[*value]{},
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
		l.documents.add(addressOf(doc.value), doc.value)
	}
	for _, pool := range slices.Concat(r.byKind["MachineDeployment"], r.byKind["MachinePool"], r.byKind["MachineSet"]) {
		l.linkMachine(pool.value, pool.get("spec", "template", "spec"))
	}
	for _, machine := range r.byKind["Machine"] {
		l.linkMachine(machine.value, machine.get("spec"))
	}
	clustersOfClass := map[*value][]*value{}
	for _, cluster := range r.byKind["Cluster"] {
		class := l.linkCluster(cluster.value)
		clustersOfClass[class] = append(clustersOfClass[class], cluster.value)
	}
	for _, class := range r.byKind["ClusterClass"] {
		l.linkClass(class.value, clustersOfClass[class.value])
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

func (o *Object) addVersion(version *value) {
	const mostOtherVersions = 20
	if version.str() == "" || version.text == o.Version.Text {
		return
	}
	o.unrendered = o.unrendered || variable().MatchString(version.text)
	isSame := func(other Version) bool { return other.Text == version.text }
	if o.Version.Text == "" {
		o.Version = Version{version.text, version.origin}
	} else if len(o.OtherVersions) < mostOtherVersions && !slices.ContainsFunc(o.OtherVersions, isSame) {
		o.OtherVersions = append(o.OtherVersions, Version{version.text, version.origin})
	}
}

func (l *linker) linkMachine(owner, machine *value) {
	object := l.objects.find(referredTo(owner, machine.get("bootstrap", "configRef")))
	if object == nil {
		return
	}
	if owner.str("kind") == "Machine" && hasControlPlaneLabel(owner) {
		object.Roles = []Role{FirstControlPlane, LaterControlPlane}
	}
	object.addVersion(machine.get("version"))
	object.clusterName = cmp.Or(owner.str("spec", "clusterName"), machine.str("clusterName"), object.clusterName)
	object.OS = cmp.Or(object.OS, osFromMachine(l.documents.find(referredTo(owner, machine.get("infrastructureRef")))))
}

// linkCluster returns the Cluster's ClusterClass, or nil.
func (l *linker) linkCluster(cluster *value) *value {
	controlPlane := l.objects.find(referredTo(cluster, cluster.get("spec", "controlPlaneRef")))
	if controlPlane != nil {
		controlPlane.network = cluster.get("spec", "clusterNetwork")
		l.controlPlanes.add(addressOf(cluster), controlPlane)
	}
	topology := cluster.get("spec", "topology")
	class := referredTo(cluster, topology.get("classRef"))
	class.kind = "ClusterClass"
	class.name = cmp.Or(class.name, topology.str("class"))
	class.namespace = cmp.Or(topology.str("classNamespace"), class.namespace)
	return l.documents.find(class)
}

// templateRef returns a ClusterClass's reference to a template, in the form of v1beta1 or of v1beta2.
func templateRef(holder *value) *value { return firstOf(holder.get("ref"), holder.get("templateRef")) }

func poolsOf(class *value) []*value {
	workers := class.get("spec", "workers")
	return slices.Concat(workers.list("machineDeployments"), workers.list("machinePools"))
}

func (l *linker) linkClass(class *value, clusters []*value) {
	linkTemplate := func(holder *value, poolClass string) *Object {
		object := l.objects.find(referredTo(class, templateRef(holder)))
		if object == nil {
			return nil
		}
		for _, cluster := range clusters {
			object.addVersion(cluster.get("spec", "topology", "version"))
			object.network = cluster.get("spec", "clusterNetwork")
		}
		for _, patch := range class.list("spec", "patches") {
			found := ClassPatch{class.str("metadata", "name"), patch.str("name"), patch.origin}
			isWanted := len(object.ClassPatches) < maxClassItems && !slices.Contains(object.ClassPatches, found)
			if isWanted && couldChange(patch, object.Kind, poolClass) {
				object.ClassPatches = append(object.ClassPatches, found)
			}
		}
		return object
	}
	controlPlane := linkTemplate(class.get("spec", "controlPlane"), "")
	for _, pool := range poolsOf(class) {
		templates := firstOf(pool.get("template"), pool)
		if object := linkTemplate(templates.get("bootstrap"), pool.str("class")); object != nil {
			machine := l.documents.find(referredTo(class, templateRef(templates.get("infrastructure"))))
			object.OS = cmp.Or(object.OS, osFromMachine(machine))
			l.classOf[object] = controlPlane
		}
	}
}

// besideKubelet matches the paths of a template that have no bearing on kubelet's start.
var besideKubelet = lazy.Regexp(`^/spec/template/spec/(kubeadmConfigSpec/)?` +
	`(users|ntp|verbosity|clusterConfiguration/(apiServer|controllerManager|scheduler|etcd|dns))(/|$)`)

func couldChange(patch *value, kind, poolClass string) bool {
	if !patch.get("external").is(null) {
		return true
	}
	for _, definition := range patch.list("definitions") {
		selector := definition.get("selector")
		if selector.str("kind") != kind || poolClass != "" && !selectsPool(selector.get("matchResources"), poolClass) {
			continue
		}
		for _, operation := range definition.list("jsonPatches") {
			if !besideKubelet().MatchString(operation.str("path")) {
				return true
			}
		}
	}
	return false
}

func selectsPool(match *value, poolClass string) bool {
	names := slices.Concat(match.list("machineDeploymentClass", "names"), match.list("machinePoolClass", "names"))
	return slices.ContainsFunc(names, func(name *value) bool {
		prefix, suffix, isPattern := strings.Cut(name.text, "*")
		return name.text == poolClass ||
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
		object.cluster = controlPlane.spec.get("clusterConfiguration")
		object.network = controlPlane.network
		object.ControlPlaneVersion = controlPlane.Version
	}
}

// nearest returns a function that finds the document in a source, or else the only one of all.
func nearest(documents []document) func(source string) *value {
	bySource := map[string]*value{}
	for _, doc := range documents {
		bySource[doc.origin.File] = doc.value
	}
	return func(source string) *value {
		if len(documents) == 1 {
			return documents[0].value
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
		isForInit[doc.origin.File] = true
	}
	for _, object := range r.objects {
		if !object.isClusterAPI() {
			object.cluster = clusterFor(object.Origin.File)
			object.addVersion(object.cluster.get("kubernetesVersion"))
			object.ControlPlaneVersion = object.Version
		}
		if proxy := proxyFor(object.Origin.File); proxy != nil && !isForInit[proxy.origin.File] {
			object.notes.add(KubeProxyIgnored, proxy.at("kind"), kubeProxyMessage)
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
	differ := func(a, b *value) bool { return !reflect.DeepEqual(a.plain(), b.plain()) }
	ambiguous := func(a, b *value) error {
		return fmt.Errorf("%s and %s are different KubeletConfigurations; give only the cluster's", a.origin, b.origin)
	}
	bySource := map[string]*value{}
	var rival *value
	for _, base := range bases {
		if earlier := bySource[base.origin.File]; earlier != nil && differ(earlier, base.value) {
			return ambiguous(earlier, base.value)
		}
		bySource[base.origin.File] = base.value
		if rival == nil && differ(bases[0].value, base.value) {
			rival = base.value
		}
	}
	for _, object := range r.objects {
		object.base = bySource[object.Origin.File]
		if object.base == nil && rival != nil {
			return ambiguous(bases[0].value, rival)
		}
		object.base = cmp.Or(object.base, bases[0].value)
	}
	return nil
}
