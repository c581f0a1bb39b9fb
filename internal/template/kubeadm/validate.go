package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// validate finds what kubeadm refuses in its configuration. minor is 0 if kubeadm's release is not known.
func (p *predictor) validate(minor int) {
	p.Kubeadm = kubeadmconfig.Config{
		Node:           p.section,
		Cluster:        p.clusterConfiguration(),
		FromClusterAPI: p.object.isClusterAPI(),
		IsPartial:      p.object.isPartial,
		Joins:          p.machine.Role != FirstControlPlane,
		IsControlPlane: p.machine.Role != Worker,
		IsWindows:      p.machine.OS == Windows,
		Minor:          minor,
		ClusterMinor:   cmp.Or(p.object.Version.Known().Minor(), minor),
		Patches:        p.patchesFor,
	}
	if p.registration != nil {
		// Commands may have edited this part.
		p.Kubeadm.Node = p.section.With(p.registration, "nodeRegistration")
	}
	for _, fault := range kubeadmconfig.Check(p.Kubeadm) {
		if at, isEdited := p.object.editorOf(fault.Written); isEdited {
			p.addUnknownEdit(script.Edit{At: at, What: "an edit of kubeadm's configuration"}, fault.Subjects[0])
		}
		p.findings.add(fault.Finding)
	}
}

// Known returns "" for a version that is missing or is filled in later.
func (v Version) Known() kubelet.Version {
	version := kubelet.Version("v" + strings.TrimPrefix(v.Text, "v"))
	if placeholder.In(v.Text) || version.Minor() == 0 {
		return ""
	}
	return version
}

// clusterConfiguration adds what Cluster API takes from the Cluster's network.
func (p *predictor) clusterConfiguration() *yamltree.Node {
	cluster, network := p.object.cluster, p.object.network
	fill := func(name string, value *yamltree.Node) {
		if value.Str() != "" && cluster.Str("networking", name) == "" {
			cluster = cluster.With(value, "networking", name)
		}
	}
	subnets := func(name string) *yamltree.Node {
		var blocks []string
		for _, block := range network.List(name, "cidrBlocks") {
			blocks = append(blocks, block.Str())
		}
		return yamltree.NewString(strings.Join(blocks, ","), network.At(name, "cidrBlocks"))
	}
	fill("dnsDomain", network.Get("serviceDomain"))
	fill("serviceSubnet", subnets("services"))
	fill("podSubnet", subnets("pods"))
	return cluster
}

// patchesFor returns the text of a program's patches, and whether all of it is known.
func (p *predictor) patchesFor(program string) (text string, isKnown bool) {
	for _, file := range p.patches {
		if strings.HasPrefix(p.machine.style().Base(file.Path), program) {
			if file.Unknown {
				return "", false
			}
			text += string(file.Content)
		}
	}
	return text, !p.isFolderUnknown()
}

var (
	// A marker is a word of a value that a command might replace, as in @@ADDRESS@@ or $ADDRESS.
	marker  = lazy.Regexp(`[\w-]{4,}`)
	ownFile = lazy.Regexp(`/run/kubeadm|/etc/kubeadm\.yml`)
)

// editorOf finds a command that names both kubeadm's file and a part of a text. We cannot try such a command out,
// because we write only a part of that file.
func (o *Object) editorOf(text string) (at Origin, isFound bool) {
	words := marker().FindAllString(text, -1)
	if strings.Contains(text, "$") {
		words = append(words, "envsubst")
	}
	return o.findCommand(func(command string) bool {
		isInCommand := func(word string) bool { return strings.Contains(command, word) }
		return slices.ContainsFunc(words, isInCommand) && ownFile().MatchString(command)
	})
}

// firstPatchKeepingOrder has the patch release from which kubeadm no longer sorts the extra arguments.
var firstPatchKeepingOrder = map[int]int{32: 12, 33: 8, 34: 4, 35: 1}

func (m Machine) keepsOrder() bool {
	first, isBackported := firstPatchKeepingOrder[m.Minor]
	return m.Minor >= firstKeepingOrder || isBackported && m.Patch >= first
}
