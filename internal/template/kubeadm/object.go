// Package kubeadm turns Cluster API objects and kubeadm's own configuration into the files that a join would write.
// Read finds the objects, Select picks those for an image, and Object.Predict works out the files. Nothing is run or
// written, and no error or finding quotes the content of a file or a command.
package kubeadm

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/class"
)

// Origin is a file and a line. The zero Origin marks what kubeadm supplies by itself.
type Origin = pos.Origin

// OS is an operating system. It is empty if it cannot be told.
type OS string

// The operating systems.
const (
	Linux   OS = "linux"
	Windows OS = "windows"
)

// Role is the part that a machine plays when it boots.
type Role string

// The roles.
const (
	Worker            Role = "worker"
	FirstControlPlane Role = "first control plane"
	LaterControlPlane Role = "later control plane"
)

// Version is a Kubernetes version as written, which may be a placeholder. It is empty if no object gives one.
type Version struct {
	Text   string
	Origin Origin
}

// Object is a Cluster API object or a kubeadm configuration from which machines boot.
type Object struct {
	// Name is as written, or that of a ClusterClass's pool. kubeadm's own configuration takes that of its source.
	Name, Namespace, Kind string
	Origin                Origin
	Roles                 []Role
	OS                    OS
	// Version is what the machines should run. OtherVersions holds those of further pools that share the object.
	Version       Version
	OtherVersions []Version
	// ControlPlaneVersion is the version of the cluster's control plane, if the input has it.
	ControlPlaneVersion Version
	// UncheckedVariables names those of the object's ClusterClass that have a rule which is not applied.
	UncheckedVariables []string

	// otherNames also select the object. A pool has that of its template among them.
	otherNames []string
	apiVersion string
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
	refusals []finding.Finding

	// pool is set if a ClusterClass makes the object from a template. needsVersion means that its patches may depend
	// on a Kubernetes version that the input does not give.
	pool         *class.Pool
	template     *Object
	needsVersion bool
}

func (o *Object) isClusterAPI() bool { return strings.HasPrefix(o.Kind, "Kubeadm") }

// Select returns the objects whose names match one of the shell patterns, or all of them if there is no pattern.
// Those for another operating system are returned apart. It is an error if a pattern matches nothing, or if no object
// is left.
func Select(objects []Object, patterns []string, os OS) (used, otherOS []Object, err error) {
	wanted := make([]bool, len(objects))
	for _, pattern := range patterns {
		found := false
		for i, object := range objects {
			for _, name := range append([]string{object.Name}, object.otherNames...) {
				matches, err := path.Match(pattern, name)
				if err != nil && pattern != name {
					return nil, nil, fmt.Errorf("%q is not a valid pattern; use *, ? and [a-z] as in a shell", pattern)
				}
				if matches || pattern == name {
					wanted[i] = true
					found = true
				}
			}
		}
		if !found {
			return nil, nil, fmt.Errorf("no object's name matches %q; the names are %s", pattern, namesOf(objects))
		}
	}
	for i, object := range objects {
		switch {
		case len(patterns) > 0 && !wanted[i]:
		case object.OS != "" && os != "" && object.OS != os:
			otherOS = append(otherOS, object)
		default:
			used = append(used, object)
		}
	}
	if len(used) == 0 {
		return nil, otherOS, fmt.Errorf("no object is for a %s image; these are for another operating system: %s",
			os, namesOf(otherOS))
	}
	return used, otherOS, nil
}

func namesOf(objects []Object) string {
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
