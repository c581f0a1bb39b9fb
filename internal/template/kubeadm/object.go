// Package kubeadm turns Cluster API objects and kubeadm's own configuration into the files that a join would write.
// Read finds the objects, Select picks those for an image, and Object.Predict works out the files. Nothing is run or
// written, and no error or finding quotes the content of a file or a command.
package kubeadm

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/class"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Origin is a file and a line. The zero Origin marks what kubeadm supplies by itself.
type Origin = pos.Origin

// Role is the part that a machine plays when it boots.
type Role string

// The roles.
const (
	Worker            Role = "worker"
	FirstControlPlane Role = "first control plane"
	LaterControlPlane Role = "later control plane"
)

// Object is a Cluster API object or a kubeadm configuration from which machines boot.
type Object struct {
	// Name is as written, or that of a ClusterClass's pool. kubeadm's own configuration takes that of its source.
	Name, Namespace, Kind string
	Origin                Origin
	Roles                 []Role
	// OS is zero if it cannot be told.
	OS target.OS
	// Versions has what the machines should run, and then the versions of further pools that share the object.
	Versions []*yamltree.Node
	// ControlPlaneVersion is the version of the cluster's control plane, or nil.
	ControlPlaneVersion *yamltree.Node
	// UncheckedVariables names those of the object's ClusterClass that have a rule which is not applied.
	UncheckedVariables []string

	// otherNames also select the object. A pool has that of its template among them.
	otherNames []string
	// spec has the form of a KubeadmConfig's spec, also for kubeadm's own configuration.
	spec *yamltree.Node
	// cluster is the ClusterConfiguration, network the Cluster's clusterNetwork, and base the KubeletConfiguration.
	cluster, network, base *yamltree.Node
	// clusterName is the Cluster that the object belongs to, if the input says so.
	clusterName string
	// unrendered marks an object that clusterctl has yet to process.
	unrendered bool
	// isPartial marks an object from which lines with placeholders were left out.
	isPartial bool
	// controlPlane is that of the same cluster, if the input has it.
	controlPlane *Object
	// hasMachines marks an object that a Machine or a pool outside any topology boots from.
	hasMachines bool
	// nodeTaints are those that Cluster API puts on the Node through the API.
	nodeTaints []*yamltree.Node
	files      []fileEntry
	findings   findings
	// refusals are the findings of the schema and the webhook about the object as it was written.
	refusals findings

	// pool is set if a ClusterClass makes the object from a template. needsVersion means that its patches may depend
	// on a Kubernetes version that the input does not give.
	pool         *class.Pool
	needsVersion bool
}

func (o *Object) isClusterAPI() bool { return strings.HasPrefix(o.Kind, "Kubeadm") }

// Version returns the Kubernetes version of the object's machines, or nil.
func (o *Object) Version() *yamltree.Node { return cmp.Or(o.Versions...) }

// Release returns "" for a version that is missing or is filled in later.
func Release(version *yamltree.Node) kubelet.Version {
	release := kubelet.Version("v" + strings.TrimPrefix(version.Str(), "v"))
	if placeholder.Is(version) || release.Minor() == 0 {
		return ""
	}
	return release
}

// Select returns the objects whose names match one of the shell patterns, or all of them if there is no pattern.
// Those for another operating system are returned apart. It is an error if a pattern matches nothing, or if no object
// is left.
func Select(objects []*Object, patterns []string, os target.OS) (used, otherOS []*Object, err error) {
	for _, pattern := range patterns {
		if slices.ContainsFunc(objects, func(o *Object) bool { return o.matches(pattern) }) {
			continue
		}
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, nil, fmt.Errorf("%q is not a valid pattern; use *, ? and [a-z] as in a shell", pattern)
		}
		return nil, nil, fmt.Errorf("no object's name matches %q; the names are %s", pattern, namesOf(objects))
	}
	for _, object := range objects {
		switch {
		case len(patterns) > 0 && !slices.ContainsFunc(patterns, object.matches):
		case object.OS.Name != "" && os.Name != "" && object.OS != os:
			otherOS = append(otherOS, object)
		default:
			used = append(used, object)
		}
	}
	if len(used) == 0 {
		err = fmt.Errorf("no object is for a %s image; these are for another operating system: %s",
			os.Name, namesOf(otherOS))
	}
	return used, otherOS, err
}

func (o *Object) matches(pattern string) bool {
	return slices.ContainsFunc(append([]string{o.Name}, o.otherNames...), func(name string) bool {
		isMatch, _ := path.Match(pattern, name)
		return isMatch || pattern == name
	})
}

func namesOf(objects []*Object) string {
	const most = 10
	var names []string
	for _, object := range objects {
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		if !slices.Contains(names, object.Name) {
			names = append(names, object.Name)
		}
	}
	return strings.Join(names, ", ")
}
