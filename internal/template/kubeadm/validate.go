package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
)

// kubeadmConfig returns what kubeadm reads, once the commands have run. minor is 0 if its release is not known.
func (p *predictor) kubeadmConfig(minor int) kubeadmconfig.Config {
	section := p.section
	if p.registration != nil {
		section = section.With(p.registration, "nodeRegistration")
	}
	return kubeadmconfig.Config{
		Node:           section,
		Cluster:        p.clusterConfiguration(),
		FromClusterAPI: p.object.isClusterAPI(),
		IsPartial:      p.object.isPartial,
		Joins:          p.machine.Role != FirstControlPlane,
		IsControlPlane: p.machine.Role != Worker,
		IsWindows:      p.files.IsWindows(),
		Minor:          minor,
		ClusterMinor:   cmp.Or(Release(p.object.Version()).Minor(), minor),
		MayPatch:       p.mayPatch,
	}
}

// validate finds what kubeadm refuses in its configuration.
func (p *predictor) validate() {
	for _, fault := range kubeadmconfig.Check(p.Kubeadm) {
		if at, isEdited := p.object.editorOf(fault.Written); isEdited {
			p.addUnknownEdit(script.Edit{At: at, What: "an edit of kubeadm's configuration"}, fault.Subjects[0])
		}
		p.findings.add(fault.Finding)
	}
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

// mayPatch reports whether one of kubeadm's patches may change a field of a program's pod.
func (p *predictor) mayPatch(program, field string) bool {
	return p.isFolderUnknown() || slices.ContainsFunc(p.patches, func(file File) bool {
		isForProgram := strings.HasPrefix(p.files.Base(file.Path), program)
		return isForProgram && (file.Unknown || strings.Contains(string(file.Content), field))
	})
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
