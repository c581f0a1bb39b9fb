package kubeadm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"unicode"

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

var parsedDefaults = sync.OnceValue(func() *yamltree.Node {
	documents, _ := yamltree.Parse(defaultConfig, func(int) Origin { return Origin{} })
	return documents[0]
})

func (p *predictor) defaults() *yamltree.Node {
	config := parsedDefaults()
	if p.machine.Minor >= 29 {
		config = config.With(yamltree.NewString("0s", Origin{}), "imageMaximumGCAge")
	}
	if p.machine.Minor >= 30 {
		config = config.With(yamltree.NewString("0", Origin{}), "logging", "options", "text", "infoBufferSize")
	}
	if p.machine.Minor >= 32 {
		config = config.With(yamltree.NewMapping(Origin{}), "crashLoopBackOff")
	}
	networking := p.object.cluster.Get("networking")
	domain := yamltree.FirstOf(networking.Get("dnsDomain"), p.object.network.Get("serviceDomain"))
	if domain.Str() != "" {
		config = config.With(domain, "clusterDomain")
	}
	subnets := []*yamltree.Node{networking.Get("serviceSubnet")}
	subnets = append(subnets, p.object.network.List("services", "cidrBlocks")...)
	if address := dnsAddress(yamltree.FirstOf(subnets...)); address != nil {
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
	defaults := p.defaults()
	config := overDefaults(defaults, p.object.base)
	// kubeadm turns rotation on whatever the cluster says.
	config = config.With(defaults.Get("rotateCertificates"), "rotateCertificates")
	if p.machine.OS != Windows {
		if p.machine.SystemdResolved && config.Get("resolvConf") == nil {
			return config.With(yamltree.NewString("/run/systemd/resolve/resolv.conf", Origin{}), "resolvConf")
		}
		return config
	}
	for _, path := range [][]string{{"staticPodPath"}, {"authentication", "x509", "clientCAFile"}} {
		if file := config.Str(path...); strings.HasPrefix(file, "/") {
			config = config.With(yamltree.NewString(p.machine.style().Path(file), config.At(path...)), path...)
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
	writer := configWriter{object: p.object.Origin}
	writer.write(config, base, "", "")
	p.Fields = writer.fields
	p.addKubeadmFile("config.yaml", writer.text.String(), writer.spans)
	if p.usesInstanceConfig() {
		p.addKubeadmFile("instance-config.yaml", fmt.Sprintf("containerRuntimeEndpoint: %q\n", p.criSocket()), nil)
	}
}

// configWriter writes YAML with one line for each field, so that each line has one origin.
type configWriter struct {
	// object is blamed for the lines that kubeadm supplies.
	object Origin
	text   strings.Builder
	spans  []span
	fields []Field
}

func (w *configWriter) write(config, base *yamltree.Node, prefix, indent string) {
	for _, key := range config.Keys() {
		field := config.Get(key)
		hasKnownField := false
		for name, child := range field.Fields {
			hasKnownField = hasKnownField || !isLeftOut(name, child)
		}
		if !hasKnownField && field.Origin != (Origin{}) || isLeftOut(key, field) {
			w.addFields(prefix+key, field, base.Get(key), placeholder.In(key))
		}
		switch {
		case isLeftOut(key, field):
		case hasKnownField:
			w.line(indent, key, "", field.Origin)
			w.write(field, base.Get(key), prefix+key+".", indent+"  ")
		default:
			encoded, _ := json.Marshal(field.Plain())
			w.line(indent, key, " "+string(encoded), field.Origin)
		}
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

func (w *configWriter) addFields(path string, field, base *yamltree.Node, unknown bool) {
	if len(field.Fields) == 0 {
		unknown = unknown || field.Holds(placeholder.Is)
		w.fields = append(w.fields, Field{Path: path, Origin: field.Origin, Patched: field != base, Unknown: unknown})
	}
	for _, key := range field.Keys() {
		w.addFields(path+"."+key, field.Get(key), base.Get(key), unknown || placeholder.In(key))
	}
}

func (w *configWriter) line(indent, key, rest string, origin Origin) {
	// A short key might be read as a boolean or as null.
	isShort := len(key) <= len("false") && key != "kind"
	if isShort || strings.ContainsFunc(key, func(char rune) bool { return !unicode.IsLetter(char) }) {
		key = strconv.Quote(key)
	}
	w.text.WriteString(indent + key + ":" + rest + "\n")
	w.spans = append(w.spans, span{linesBefore: len(w.spans), origin: cmp.Or(origin, w.object)})
}
