package kubeadmconfig

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// rule says what some fields must be, if they are set.
type rule struct {
	// paths has spaces between its items.
	paths string
	holds func(value string) bool
	// requirement completes "It must".
	requirement string
}

var nodeRules = []rule{
	{"localAPIEndpoint.advertiseAddress controlPlane.localAPIEndpoint.advertiseAddress", isAdvertised,
		"be an IP address that other machines can reach"},
	{"localAPIEndpoint.bindPort controlPlane.localAPIEndpoint.bindPort",
		func(port string) bool { return port == "0" || isPort(port) }, "be from 1 to 65535"},
	{"certificateKey controlPlane.certificateKey", schema.Matches(`^[0-9a-fA-F]{64}$`), "be 64 hexadecimal digits"},
	{"bootstrapTokens[].token discovery.bootstrapToken.token discovery.tlsBootstrapToken",
		schema.Matches(`^[a-z0-9]{6}\.[a-z0-9]{16}$`), "be 6 and then 16 small letters or digits, with a dot between them"},
	{"bootstrapTokens[].expires", schema.Matches(`^$`),
		"be left out, because it cannot stand beside ttl, which has a default"},
	{"bootstrapTokens[].usages[]", schema.Matches(`^(signing|authentication)$`), "be signing or authentication"},
	{"bootstrapTokens[].groups[]", schema.Matches(`^system:bootstrappers:[a-z0-9:-]*[a-z0-9]$`),
		"be system:bootstrappers: and a name in lower case"},
	{"discovery.bootstrapToken.apiServerEndpoint", hasPort, "be a host and a port, as in api.example.com:6443"},
	{"discovery.file.kubeConfigPath", isFileOrHTTPS, "be a file or an https URL"},
	{"caCertPath", schema.Matches(`^([A-Za-z]:)?[/\\].*\.crt$`), "be an absolute path that ends in .crt"},
	{"nodeRegistration.imagePullPolicy", schema.Matches(`^(Always|IfNotPresent|Never)$`),
		"be Always, IfNotPresent or Never"},
}

var clusterRules = []rule{
	{"apiServer.certSANs[]", func(name string) bool { return isHost(strings.ToLower(name)) },
		"be IP addresses or DNS names"},
	{"etcd.local.serverCertSANs[] etcd.local.peerCertSANs[]", isHost, "be IP addresses or DNS names in lower case"},
	{"networking.dnsDomain", isDomain, "be a DNS name in lower case"},
	{"controlPlaneEndpoint", isEndpoint, "be an IP address or a DNS name in lower case, with or without a port"},
	{"certificatesDir etcd.local.dataDir etcd.external.caFile etcd.external.certFile etcd.external.keyFile",
		path.IsAbs, "be an absolute path"},
	{"imageRepository dns.imageRepository etcd.local.imageRepository", schema.Matches(repositoryPattern),
		"be a registry and a path in lower case, as in example.com/k8s, with no scheme, tag or final slash"},
}

const (
	hostLabel = `[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?`
	pathPart  = `[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*`
	registry  = `(` + hostLabel + `(\.` + hostLabel + `)*|\[[a-fA-F0-9:]+\])(:\d+)?`

	repositoryPattern = `^(` + registry + `|` + pathPart + `)(/` + pathPart + `)*$`
)

// isRelease also takes a label such as stable-1.34, which kubeadm looks up.
var isRelease = schema.Matches(`^((release|ci)/)?(v?\d+\.\d+\.\d+([-+][\w.+-]+)?|(latest|stable)(-[1-9][.\d]*)?)$`)

func isDomain(name string) bool { return len(content.IsDNS1123Subdomain(name)) == 0 }

// isHost also takes a wildcard, as a certificate does.
func isHost(name string) bool {
	return schema.ParseIP(name) != nil || isDomain(strings.TrimPrefix(name, "*."))
}

// isAdvertised also takes 0.0.0.0, for which kubeadm finds the machine's address.
func isAdvertised(address string) bool {
	ip := schema.ParseIP(address)
	return ip != nil && !ip.IsLoopback()
}

func isPort(text string) bool {
	port, err := strconv.Atoi(text)
	return err == nil && port >= 1 && port <= 65535
}

func hasPort(endpoint string) bool {
	_, _, err := net.SplitHostPort(endpoint)
	return err == nil
}

func isEndpoint(endpoint string) bool {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		host = endpoint
	}
	return (port == "" || isPort(port)) && (schema.ParseIP(host) != nil || isDomain(host))
}

// schemeOf returns the scheme of a URL, which may be "", or "?" if the text is no URL.
func schemeOf(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return "?"
	}
	return parsed.Scheme
}

func isFileOrHTTPS(text string) bool { return schemeOf(text) == "" || schemeOf(text) == "https" }

func (c *checker) apply(root *yamltree.Node, rules ...rule) {
	for _, rule := range rules {
		for path := range strings.FieldsSeq(rule.paths) {
			name := strings.TrimSuffix(path[strings.LastIndex(path, ".")+1:], "[]")
			isItem := strings.HasSuffix(path, "[]")
			for _, field := range find(root, path) {
				// An empty field gets its default, but an empty item of a list does not.
				isJudged := isKnown(field) || isItem && field.Is(yamltree.Scalar) && field.Text == ""
				if isJudged && !rule.holds(field.Text) {
					c.refuse(field, name, rule.requirement)
				}
			}
		}
	}
}

const firstWithP384 = 34

func (c *checker) values() {
	c.apply(c.Node, nodeRules...)
	c.apply(c.Cluster, clusterRules...)
	if !c.FromClusterAPI {
		c.apply(c.Cluster, rule{"kubernetesVersion", isRelease, "be a whole version, such as v1.34.3"})
	}
	algorithms := []string{"RSA-2048", "RSA-3072", "RSA-4096", "ECDSA-P256"}
	if c.Minor == 0 || c.Minor >= firstWithP384 {
		algorithms = append(algorithms, "ECDSA-P384")
	}
	isAlgorithm := func(name string) bool { return slices.Contains(algorithms, name) }
	c.apply(c.Cluster, rule{"encryptionAlgorithm", isAlgorithm, "be one of " + strings.Join(algorithms, ", ")})
	external := c.Cluster.Get("etcd", "external")
	if external.Str("caFile")+external.Str("certFile")+external.Str("keyFile") != "" {
		c.apply(external, rule{"endpoints[] httpEndpoints[]", schema.Matches(`^(?i)https:`), "be https URLs"})
	} else {
		c.apply(external, rule{"endpoints[] httpEndpoints[]", schema.Matches(`^[A-Za-z][A-Za-z0-9+.-]*:`), "be URLs"})
	}
	c.registration(c.Node.Get("nodeRegistration"))
}

// registration names the flags that its fields become, because a command may be seen to change those.
func (c *checker) registration(registration *yamltree.Node) {
	name := registration.Get("name")
	if isKnown(name) && !isDomain(strings.ToLower(strings.TrimSpace(name.Text))) {
		c.add("", finding.TemplateInvalid.At(name.Origin, "kubeadm refuses this node name. It may have up to 253 "+
			"letters, digits, hyphens and dots, and each part must begin and end with a letter or a digit.").
			About(finding.Flag("hostname-override")).Stopping().
			Fixf("Correct the name, or leave it out to use the host's."))
	}
	scheme := "unix"
	if c.IsWindows {
		scheme = "npipe"
	}
	// kubeadm puts the scheme before a socket that does not begin with it, so only a malformed URL is refused.
	socket := registration.Get("criSocket")
	if isKnown(socket) && schemeOf(scheme+"://"+strings.TrimPrefix(socket.Text, scheme+"://")) == "?" {
		c.add("", refusal(socket, "criSocket", "be a URL that begins with "+scheme+"://").
			About(finding.Flag("container-runtime-endpoint")))
	}
}

// taints applies the API server's rules, since a control plane gets its taints through the API and not from kubelet.
func (c *checker) taints() {
	seen := map[string]bool{}
	for _, taint := range c.Node.List("nodeRegistration", "taints") {
		key, value, effect := taint.Str("key"), taint.Str("value"), taint.Str("effect")
		requirement := cmp.Or(
			unless(placeholder.In(key) || len(content.IsLabelKey(key)) == 0, "Its key must be like that of a label"),
			unless(placeholder.In(value) || len(content.IsLabelValue(value)) == 0, "Its value must be like that of a label"),
			unless(placeholder.In(effect) || slices.Contains(effects, effect),
				"Its effect must be NoSchedule, PreferNoSchedule or NoExecute"),
			unless(!seen[key+":"+effect], "An earlier one has the same key and effect"))
		seen[key+":"+effect] = true
		if requirement != "" && taint.Is(yamltree.Mapping) {
			c.add("", finding.TemplateInvalid.At(taint.Origin,
				"The API server refuses this taint, so kubeadm cannot finish. %s.", requirement).
				About(finding.Flag("register-with-taints")).Fixf("Correct the taint."))
		}
	}
}

var effects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
