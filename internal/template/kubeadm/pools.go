package kubeadm

import (
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/class"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// addPools puts the pools of each ClusterClass in the place of the template that they boot from.
func (r *reader) addPools() error {
	pools, missing, err := class.Pools(&r.index)
	if err != nil {
		return err
	}
	r.findings = append(r.findings, missing...)
	hasSeveralClusters := len(r.index.OfKind("Cluster")) > 1
	objectOfPool := map[*class.Pool]*Object{}
	poolsOf := map[*Object][]*Object{}
	for _, pool := range pools {
		template := r.objectOf[pool.Template.Node]
		object := template.forPool(pool, hasSeveralClusters)
		if err := object.patch("", &r.unpacked); err != nil {
			return err
		}
		objectOfPool[pool] = object
		object.controlPlane = objectOfPool[pool.ControlPlane]
		poolsOf[template] = append(poolsOf[template], object)
	}
	var objects []*Object
	for _, object := range r.objects {
		// A pool outside any topology may boot from the same template, without the patches.
		if poolsOf[object] == nil || object.hasMachines {
			objects = append(objects, object)
		}
		objects = append(objects, poolsOf[object]...)
	}
	r.objects = objects
	return nil
}

// forPool returns the object of a pool that boots from this template.
func (o *Object) forPool(pool *class.Pool, hasSeveralClusters bool) *Object {
	object := &Object{
		Name: pool.Name, Namespace: o.Namespace, Kind: o.Kind, Origin: o.Origin, Roles: o.Roles,
		OS: osFromMachine(pool.Infrastructure), otherNames: []string{o.Name},
		apiVersion: o.apiVersion, network: pool.Cluster.Get("spec", "clusterNetwork"), nodeTaints: pool.Taints().List(),
		pool: pool, template: o, UncheckedVariables: pool.Unchecked,
	}
	if cluster := pool.Cluster.Str("metadata", "name"); cluster != "" {
		object.otherNames = append(object.otherNames, pool.Name, cluster+"-"+pool.Name)
		object.unrendered = placeholder.HasVariable(cluster)
		if hasSeveralClusters {
			object.Name = cluster + "-" + pool.Name
		}
	}
	object.unrendered = object.unrendered || o.unrendered
	object.addVersion(pool.Version())
	return object
}

// patch gives a pool's object the spec of its patched template. A version that is not empty replaces the Cluster's.
func (o *Object) patch(version string, unpacked *int) error {
	patched, err := o.pool.Patch(version)
	if err != nil {
		return err
	}
	o.needsVersion = patched.Undecided && (o.Version.Text == "" || placeholder.In(o.Version.Text))
	document := manifest.Document{Node: patched.Template, Omitted: o.pool.Template.Omitted}
	o.findings = findings{list: slices.Concat(o.template.refusals, patched.Findings)}
	if document.Node != o.pool.Template.Node {
		o.findings.add(schema.CheckConfig(document)...)
	}
	return o.readSpec(document, unpacked)
}

// forRelease returns a copy of the object to predict with. If a class's patches need a version that the input does not
// give, they are applied again with the image's.
func (o *Object) forRelease(minor int) *Object {
	copied := *o
	copied.findings.list = slices.Clone(o.findings.list)
	if !o.needsVersion || minor == 0 {
		return &copied
	}
	repatched := *o
	err := repatched.patch(fmt.Sprintf("v1.%d.0", minor), new(int))
	if err == nil {
		err = repatched.checkLimits()
	}
	if err != nil {
		copied.findings.add(invalid(o.Origin, "The ClusterClass cannot be checked: %v.", err))
		return &copied
	}
	repatched.findUnreadArguments()
	if o.Roles[0] != Worker {
		repatched.cluster = repatched.spec.Get("clusterConfiguration")
	}
	return &repatched
}
