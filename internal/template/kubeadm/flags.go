package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Argument is one item of the flags file. A space in its value splits it when the service starts.
type Argument struct {
	Name, Value string
	// Origin is the field that the argument comes from. It is zero for a default of kubeadm.
	Origin Origin
	// Extra marks an item of kubeletExtraArgs.
	Extra bool
}

func (a Argument) String() string { return "--" + a.Name + "=" + a.Value }

func (p *predictor) writeFlags() {
	extra := p.extraArguments()
	defaults := slices.DeleteFunc(p.defaultArguments(extra), func(argument Argument) bool {
		_, replaced := lastNamed(extra, argument.Name)
		return replaced
	})
	p.Arguments = slices.Concat(defaults, extra)
	sorted := p.Arguments
	if p.machine.keepsOrder() {
		sorted = sorted[:len(defaults)]
	}
	slices.SortStableFunc(sorted, func(a, b Argument) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
	})
	words := make([]string, len(p.Arguments))
	for i, argument := range p.Arguments {
		words[i] = argument.String()
	}
	p.addKubeadmFile("kubeadm-flags.env", fmt.Sprintf("KUBELET_KUBEADM_ARGS=%q\n", strings.Join(words, " ")))
}

func lastNamed(arguments []Argument, name string) (Argument, bool) {
	for _, argument := range slices.Backward(arguments) {
		if argument.Name == name {
			return argument, true
		}
	}
	return Argument{}, false
}

// givenArguments returns the items of kubeletExtraArgs as they are written.
func (p *predictor) givenArguments() []*yamltree.Node {
	return kubeadmconfig.Arguments(p.registration.Get("kubeletExtraArgs"))
}

func (p *predictor) extraArguments() []Argument {
	p.findings.field(p.registration, "kubeletExtraArgs", yamltree.List)
	var arguments []Argument
	for _, item := range p.givenArguments() {
		if name := p.findings.expect(item, yamltree.Mapping, "An item of kubeletExtraArgs").Str("name"); name != "" {
			arguments = append(arguments, Argument{p.Hide(name), p.Hide(item.Str("value")), item.At("name"), true})
		}
	}
	return arguments
}

func (p *predictor) defaultArguments(extra []Argument) []Argument {
	var arguments []Argument
	add := func(name, content string, origin Origin) {
		arguments = append(arguments, Argument{Name: name, Value: content, Origin: origin})
	}
	if !p.usesInstanceConfig() {
		add("container-runtime-endpoint", p.criSocket(), p.registration.At("criSocket"))
	}
	if p.machine.Minor < firstWithoutPauseFlag {
		repository := p.Hide(cmp.Or(p.object.cluster.Str("imageRepository"), "registry.k8s.io"))
		add("pod-infra-container-image", repository+"/pause:"+pauseVersion(p.machine.Minor),
			p.object.cluster.At("imageRepository"))
	}
	name := strings.ToLower(strings.TrimSpace(p.Hide(p.registration.Str("name"))))
	if name != "" && name != strings.ToLower(p.machine.Hostname) {
		add("hostname-override", name, p.registration.At("name"))
	}
	if taints := p.taintsForFlag(extra); len(taints) > 0 {
		origin := cmp.Or(p.registration.At("taints"), p.object.Origin)
		add("register-with-taints", strings.Join(taints, ","), origin)
	}
	return arguments
}

func pauseVersion(minor int) string {
	switch {
	case minor >= 34:
		return "3.10.1"
	case minor >= 31:
		return "3.10"
	}
	return "3.9"
}

// usesInstanceConfig reports whether the runtime's endpoint goes into the configuration instead of a flag.
func (p *predictor) usesInstanceConfig() bool {
	minor := p.machine.Minor
	gate := p.object.cluster.Get("featureGates", "NodeLocalCRISocket")
	if gate != nil && gate.Typed != nil && minor >= firstWithInstanceGate && minor < firstWithoutInstanceGate {
		return gate.IsTrue()
	}
	return minor >= firstWithInstanceConfig
}

var urlScheme = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*:`)

func (p *predictor) criSocket() string {
	scheme := "unix://"
	containerd := "/var/run/containerd/containerd.sock"
	if p.files.IsWindows() {
		scheme = "npipe://"
		containerd = "//./pipe/containerd-containerd"
	}
	socket := p.Hide(cmp.Or(p.registration.Str("criSocket"), p.machine.CRISocket, containerd))
	if urlScheme().MatchString(socket) || strings.HasPrefix(socket, "unknown") && placeholder.In(socket) {
		return socket
	}
	return scheme + socket
}

// firstPatchKeepingOrder has the patch release from which kubeadm no longer sorts the extra arguments.
var firstPatchKeepingOrder = map[int]int{32: 12, 33: 8, 34: 4, 35: 1}

func (m Machine) keepsOrder() bool {
	first, isBackported := firstPatchKeepingOrder[m.Minor]
	return m.Minor >= firstKeepingOrder || isBackported && m.Patch >= first
}
