// Package patch reads the files in kubeadm's patches.directory, and applies them as kubeadm does.
package patch

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// Kubelet is the target that stands for kubelet's configuration.
const Kubelet = "kubeletconfiguration"

// Type is the kind of a patch.
type Type string

// The types.
const (
	Strategic Type = "strategic"
	Merge     Type = "merge"
	JSON      Type = "json"
)

// Name is what kubeadm reads from a name such as kubeletconfiguration0+merge.yaml.
type Name struct {
	// Target is empty if the name begins with none. kubeadm ignores such a file, and one without HasExtension.
	Target       string
	HasExtension bool
	// Type is empty if the name has a "+" that no type follows. kubeadm stops at such a file.
	Type Type
}

var nameParts = lazy.Regexp(`^(etcd|kube-apiserver|kube-controller-manager|kube-scheduler|corednsdeployment|` +
	Kubelet + `)[^.+]*(\+)?(json|merge|strategic)?`)

// ParseName reads a file's name, without its folder.
func ParseName(base string) Name {
	name := Name{HasExtension: strings.HasSuffix(base, ".yaml") || strings.HasSuffix(base, ".json"), Type: Strategic}
	if parts := nameParts().FindStringSubmatch(base); parts != nil {
		name.Target = parts[1]
		if parts[2] == "+" {
			name.Type = Type(parts[3])
		}
	}
	return name
}

// IsForKubelet reports whether kubeadm applies the file to kubelet's configuration.
func (n Name) IsForKubelet() bool { return n.Target == Kubelet && n.HasExtension && n.Type != "" }

// File is a patch file that has been read.
type File struct {
	Path      string
	Type      Type
	Documents []*yamltree.Node
}

var commentOrMarker = lazy.Regexp(`(?m)^(---|[ \t]*#).*$`)

// HasEmptyDocument reports whether a text has a document with comments and no value. kubeadm stops at one in a patch
// of the type Merge.
func HasEmptyDocument(content string) bool {
	isFirst := true
	for part := range yamltree.Parts(content, nil) {
		if !isFirst {
			_, part, _ = strings.Cut(part, "\n")
		}
		isFirst = false
		if strings.TrimSpace(part) != "" && strings.TrimSpace(commentOrMarker().ReplaceAllString(part, "")) == "" {
			return true
		}
	}
	return false
}
