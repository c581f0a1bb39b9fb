package kubeadm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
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

var parsedDefaults = sync.OnceValue(func() *value {
	documents, _ := new(parser).parse(defaultConfig, func(int) Origin { return Origin{} })
	return documents[0].value
})

func (p *predictor) defaults() *value {
	config := parsedDefaults()
	if p.machine.Minor >= 29 {
		config = config.with(newString("0s", Origin{}), "imageMaximumGCAge")
	}
	if p.machine.Minor >= 30 {
		config = config.with(newString("0", Origin{}), "logging", "options", "text", "infoBufferSize")
	}
	if p.machine.Minor >= 32 {
		config = config.with(&value{shape: mapping, fields: map[string]*value{}}, "crashLoopBackOff")
	}
	networking := p.object.cluster.get("networking")
	if domain := firstOf(networking.get("dnsDomain"), p.object.network.get("serviceDomain")); domain.str() != "" {
		config = config.with(domain, "clusterDomain")
	}
	subnets := append([]*value{networking.get("serviceSubnet")}, p.object.network.list("services", "cidrBlocks")...)
	if address := dnsAddress(firstOf(subnets...)); address != nil {
		config = config.with(&value{shape: list, origin: address.origin, items: []*value{address}}, "clusterDNS")
	}
	return config
}

// dnsAddress returns the tenth address of the first service subnet, or nil.
func dnsAddress(subnets *value) *value {
	if subnets.isUnknown() {
		return subnets
	}
	first, _, _ := strings.Cut(subnets.str(), ",")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(first))
	if err != nil {
		return nil
	}
	address := prefix.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	return newString(address.String(), subnets.origin)
}

// overDefaults lays the cluster's configuration over kubeadm's defaults, which also replace empty values.
func overDefaults(defaults, given *value) *value {
	isEmpty := given.is(null) || given.is(scalar) && given.text == "" || given.is(list) && len(given.items) == 0
	if isEmpty && defaults != nil {
		return defaults
	}
	if !given.is(mapping) {
		return given
	}
	merged := defaults.editable()
	for key, field := range given.fields {
		if !field.is(null) {
			merged.fields[key] = overDefaults(defaults.get(key), field)
		}
	}
	return merged
}

// baseConfig returns the configuration that kubeadm applies the patches to.
func (p *predictor) baseConfig() *value {
	defaults := p.defaults()
	config := overDefaults(defaults, p.object.base)
	// kubeadm turns rotation on whatever the cluster says.
	config = config.with(defaults.get("rotateCertificates"), "rotateCertificates")
	if p.machine.OS != Windows {
		if p.machine.SystemdResolved && config.get("resolvConf") == nil {
			return config.with(newString("/run/systemd/resolve/resolv.conf", Origin{}), "resolvConf")
		}
		return config
	}
	for _, path := range [][]string{{"staticPodPath"}, {"authentication", "x509", "clientCAFile"}} {
		if file := config.str(path...); strings.HasPrefix(file, "/") {
			config = config.with(newString(p.machine.style().Path(file), config.at(path...)), path...)
		}
	}
	return config.with(newString("", Origin{}), "resolvConf")
}

func (p *predictor) writeConfig() {
	base := p.baseConfig()
	config := p.applyPatches(base)
	if p.usesInstanceConfig() {
		endpoint := newString(p.criSocket(), p.registration.at("criSocket"))
		config = config.with(endpoint, "containerRuntimeEndpoint")
		base = base.with(endpoint, "containerRuntimeEndpoint")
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

var plainKey = lazy.Regexp(`^[A-Za-z][\w./-]{5,}$|^kind$`)

func (w *configWriter) write(config, base *value, prefix, indent string) {
	for _, key := range config.keys() {
		field := config.get(key)
		hasKnownField := false
		for name, child := range field.fields {
			hasKnownField = hasKnownField || !isLeftOut(name, child)
		}
		if !hasKnownField && field.origin != (Origin{}) || isLeftOut(key, field) {
			w.addFields(prefix+key, field, base.get(key), HasUnknown(key))
		}
		switch {
		case isLeftOut(key, field):
		case hasKnownField:
			w.line(indent, key, "", field.origin)
			w.write(field, base.get(key), prefix+key+".", indent+"  ")
		default:
			encoded, _ := json.Marshal(field.plain())
			w.line(indent, key, " "+string(encoded), field.origin)
		}
	}
}

// isLeftOut reports whether nothing of a field is known.
func isLeftOut(key string, field *value) bool {
	if HasUnknown(key) {
		return true
	}
	for name, child := range field.fields {
		if !isLeftOut(name, child) {
			return false
		}
	}
	return len(field.fields) > 0 || field.holds((*value).isUnknown)
}

func (w *configWriter) addFields(path string, field, base *value, unknown bool) {
	if len(field.fields) == 0 {
		unknown = unknown || field.holds((*value).isUnknown)
		w.fields = append(w.fields, Field{Path: path, Origin: field.origin, Patched: field != base, Unknown: unknown})
	}
	for _, key := range field.keys() {
		w.addFields(path+"."+key, field.get(key), base.get(key), unknown || HasUnknown(key))
	}
}

func (w *configWriter) line(indent, key, rest string, origin Origin) {
	// A short key might be read as a boolean or as null.
	if !plainKey().MatchString(key) {
		key = strconv.Quote(key)
	}
	w.text.WriteString(indent + key + ":" + rest + "\n")
	w.spans = append(w.spans, span{linesBefore: len(w.spans), origin: cmp.Or(origin, w.object)})
}
