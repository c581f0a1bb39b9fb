package kubeadm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Field is a field of config.yaml. A list is one field.
type Field struct {
	// Path is as in "evictionHard.memory.available".
	Path   string
	Origin Origin
	// Patched is false for a field of the cluster's own configuration.
	Patched bool
	// Unknown marks a value with a placeholder. config.yaml leaves it out, because no stand-in fits every type.
	Unknown bool
}

// defaultConfig is what kubeadm writes for the fields that the cluster leaves unset. The zeros mean nothing to
// kubelet, but a JSON patch can depend on their presence.
const defaultConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true, cacheTTL: 0s}
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
authorization:
  mode: Webhook
  webhook: {cacheAuthorizedTTL: 0s, cacheUnauthorizedTTL: 0s}
cgroupDriver: systemd
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
healthzBindAddress: 127.0.0.1
healthzPort: 10248
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
containerRuntimeEndpoint: ""
logging: {flushFrequency: 0, verbosity: 0, options: {json: {infoBufferSize: "0"}}}
memorySwap: {}
cpuManagerReconcilePeriod: 0s
evictionPressureTransitionPeriod: 0s
fileCheckFrequency: 0s
httpCheckFrequency: 0s
imageMinimumGCAge: 0s
nodeStatusReportFrequency: 0s
nodeStatusUpdateFrequency: 0s
runtimeRequestTimeout: 0s
shutdownGracePeriod: 0s
shutdownGracePeriodCriticalPods: 0s
streamingConnectionIdleTimeout: 0s
syncFrequency: 0s
volumeStatsAggPeriod: 0s
`

var defaultsOf = lazy.Memo(func(minor int) *yamltree.Node {
	documents, _ := yamltree.Parse(defaultConfig, allAt(Origin{}))
	config := documents[0]
	if minor >= 29 {
		config = config.With(yamltree.NewString("0s", Origin{}), "imageMaximumGCAge")
	}
	if minor >= 30 {
		config = config.With(yamltree.NewString("0", Origin{}), "logging", "options", "text", "infoBufferSize")
	}
	if minor >= 32 {
		config = config.With(yamltree.NewMapping(Origin{}), "crashLoopBackOff")
	}
	return config
})

func (p *predictor) defaults() *yamltree.Node {
	config := defaultsOf(p.machine.Minor)
	networking := p.Kubeadm.Cluster.Get("networking")
	if domain := networking.Get("dnsDomain"); domain.Str() != "" {
		config = config.With(domain, "clusterDomain")
	}
	if address := dnsAddress(networking.Get("serviceSubnet")); address != nil {
		config = config.With(yamltree.NewList(address.Origin, address), "clusterDNS")
	}
	return config
}

// dnsAddress returns the tenth address of the first service subnet, or nil.
func dnsAddress(subnets *yamltree.Node) *yamltree.Node {
	if placeholder.Is(subnets) {
		return subnets
	}
	first, _, _ := strings.Cut(subnets.Str(), ",")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(first))
	if err != nil {
		return nil
	}
	address := prefix.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	return yamltree.NewString(address.String(), subnets.Origin)
}

// overDefaults lays the cluster's configuration over kubeadm's defaults, which also replace empty values.
func overDefaults(defaults, given *yamltree.Node) *yamltree.Node {
	isEmpty := given.Is(yamltree.Null) || given.Is(yamltree.Scalar) && given.Text == "" ||
		given.Is(yamltree.List) && len(given.Items) == 0
	if isEmpty && defaults != nil {
		return defaults
	}
	if !given.Is(yamltree.Mapping) {
		return given
	}
	merged := defaults.Editable()
	for key, field := range given.Fields {
		if !field.Is(yamltree.Null) {
			merged.Fields[key] = overDefaults(defaults.Get(key), field)
		}
	}
	return merged
}

// baseConfig returns the configuration that kubeadm applies the patches to.
func (p *predictor) baseConfig() *yamltree.Node {
	config := p.defaults()
	if p.object.base != nil {
		// kubeadm turns rotation on whatever the cluster says.
		config = overDefaults(config, p.object.base).With(config.Get("rotateCertificates"), "rotateCertificates")
	}
	if !p.files.IsWindows() {
		if p.machine.SystemdResolved && config.Get("resolvConf") == nil {
			return config.With(yamltree.NewString("/run/systemd/resolve/resolv.conf", Origin{}), "resolvConf")
		}
		return config
	}
	for _, path := range [][]string{{"staticPodPath"}, {"authentication", "x509", "clientCAFile"}} {
		if file := config.Str(path...); strings.HasPrefix(file, "/") {
			config = config.With(yamltree.NewString(p.files.Path(file), config.At(path...)), path...)
		}
	}
	return config.With(yamltree.NewString("", Origin{}), "resolvConf")
}

func (p *predictor) writeConfig() {
	base := p.baseConfig()
	config := p.applyPatches(base)
	if p.usesInstanceConfig() {
		endpoint := yamltree.NewString(p.criSocket(), p.registration.At("criSocket"))
		config = config.With(endpoint, "containerRuntimeEndpoint")
		base = base.With(endpoint, "containerRuntimeEndpoint")
	}
	p.listFields(config, base, "", false)
	file := p.kubeadmFile("config.yaml")
	file.addYAML(config, "")
	p.KubeadmFiles = append(p.KubeadmFiles, file)
	if p.usesInstanceConfig() {
		p.addKubeadmFile("instance-config.yaml", fmt.Sprintf("containerRuntimeEndpoint: %q\n", p.criSocket()))
	}
}

// listFields finds the fields below a mapping that kubeadm does not supply by itself.
func (p *predictor) listFields(config, base *yamltree.Node, prefix string, hasUnknownKey bool) {
	for _, key := range config.Keys() {
		field, isUnknown := config.Get(key), hasUnknownKey || placeholder.In(key)
		if len(field.Fields) > 0 {
			p.listFields(field, base.Get(key), prefix+key+".", isUnknown)
		} else if field.Origin != (Origin{}) {
			isPatched := field != base.Get(key)
			p.Fields = append(p.Fields, Field{prefix + key, field.Origin, isPatched, isUnknown || field.Holds(placeholder.Is)})
		}
	}
}

// addYAML writes one line for each field, so that each line has one origin.
func (f *File) addYAML(config *yamltree.Node, indent string) {
	for _, key := range config.Keys() {
		field := config.Get(key)
		if isLeftOut(key, field) {
			continue
		}
		// A short key might be read as a boolean or as null.
		isShort := len(key) <= len("false") && key != "kind"
		if isShort || strings.ContainsFunc(key, func(char rune) bool { return !unicode.IsLetter(char) }) {
			key = strconv.Quote(key)
		}
		value := ""
		if len(field.Fields) == 0 {
			encoded, _ := json.Marshal(field.Plain())
			value = " " + string(encoded)
		}
		f.add(indent+key+":"+value+"\n", allAt(cmp.Or(field.Origin, f.Origin)))
		f.addYAML(field, indent+"  ")
	}
}

// isLeftOut reports whether nothing of a field is known.
func isLeftOut(key string, field *yamltree.Node) bool {
	if placeholder.In(key) {
		return true
	}
	for name, child := range field.Fields {
		if !isLeftOut(name, child) {
			return false
		}
	}
	return len(field.Fields) > 0 || field.Holds(placeholder.Is)
}
