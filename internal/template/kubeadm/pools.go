package kubeadm

import (
	"cmp"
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
		unrendered: o.unrendered, OS: osFromMachine(pool.Infrastructure), otherNames: []string{o.Name},
		network: pool.Cluster.Get("spec", "clusterNetwork"), nodeTaints: pool.Taints().List(),
		pool: pool, refusals: o.refusals, UncheckedVariables: pool.Unchecked,
	}
	if cluster := pool.Cluster.Str("metadata", "name"); cluster != "" {
		object.otherNames = append(object.otherNames, pool.Name, cluster+"-"+pool.Name)
		object.unrendered = o.unrendered || placeholder.HasVariable(cluster)
		if hasSeveralClusters {
			object.Name = cluster + "-" + pool.Name
		}
	}
	object.addVersion(pool.Version())
	return object
}

// patch gives a pool's object the spec of its patched template. A version that is not empty replaces the Cluster's.
func (o *Object) patch(version string, unpacked *int) error {
	patched, err := o.pool.Patch(version)
	if err != nil {
		return err
	}
	o.needsVersion = patched.Undecided && (o.Version() == nil || placeholder.Is(o.Version()))
	document := manifest.Document{Node: patched.Template, Omitted: o.pool.Template.Omitted}
	o.findings = slices.Concat(o.refusals, patched.Findings)
	if document.Node != o.pool.Template.Node {
		o.findings.add(schema.CheckConfig(document)...)
	}
	return o.readSpec(document, unpacked)
}

// forRelease applies a class's patches again with the image's release, if they need a version that the input lacks.
func (o *Object) forRelease(minor int) *Object {
	if !o.needsVersion || minor == 0 {
		return o
	}
	repatched := *o
	if err := cmp.Or(repatched.patch(fmt.Sprintf("v1.%d.0", minor), new(int)), repatched.checkLimits()); err != nil {
		repatched = *o
		repatched.findings = append(slices.Clip(o.findings),
			invalid(o.Origin, "The ClusterClass cannot be checked: %v.", err))
		return &repatched
	}
	repatched.findUnreadArguments()
	repatched.inherit()
	return &repatched
}
