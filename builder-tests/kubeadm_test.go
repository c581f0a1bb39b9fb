package buildertests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	prediction "github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

func TestPredictionAgreesWithRealKubeadm(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	hostname, err := os.Hostname()
	require.NoError(t, err)
	total := size(15, 500)
	refused := 0
	for seed := range total {
		c := kubeadmCase{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), minor: size(34, 30+seed%5)}
		c.generate(t, hostname)
		about := fmt.Sprintf("seed %d, kubeadm 1.%d %s\n%s%s", seed, c.minor, c.verb, c.config, c.patches)
		files, out := lab.KubeadmDryRun(t, c.minor, c.verb, c.file)

		objects, _, err := prediction.Read(manifest.Source{Name: c.file, Content: []byte(c.config + c.cluster)})
		require.NoError(t, err, about)
		predicted := objects[0].Predict(prediction.Machine{
			Minor: c.minor, Hostname: hostname, Overlay: (&target.Target{Files: tree.New(tree.Style{}, "")}).Overlay(),
		})
		stops := slices.ContainsFunc(predicted.Findings, func(f finding.Finding) bool { return f.StopsKubelet })
		if stops || out.Status != 0 {
			refused++
			assert.Equal(t, out.Status != 0, stops, "%s%v\n%s", about, predicted.Findings, out)
			continue
		}
		for _, file := range predicted.KubeadmFiles {
			name := filepath.Base(file.Path)
			if name == "kubeadm-flags.env" {
				assert.Equal(t, files[name], string(file.Content), about)
			} else {
				assert.Equal(t, asJSON(t, files[name]), asJSON(t, string(file.Content)), about)
			}
		}
	}
	t.Logf("kubeadm refused %d of %d configurations", refused, total)
	assert.Less(t, refused, total/2, "most configurations should be valid")
}

func asJSON(t *testing.T, document string) string {
	var fields map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(document), &fields))
	encoded, err := json.MarshalIndent(fields, "", " ")
	require.NoError(t, err)
	return string(encoded)
}

// kubeadmCase is a random configuration for kubeadm.
type kubeadmCase struct {
	*rand.Rand
	minor              int
	verb, file, config string
	// cluster is what kubeadm's dry run of a join pretends to fetch, and patches describes the patch files.
	cluster, patches string
}

func (c *kubeadmCase) oneOf(choices ...string) string { return choices[c.IntN(len(choices))] }

// someOf returns up to most of the choices, in a random order.
func (c *kubeadmCase) someOf(most int, choices ...string) []string {
	c.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:c.IntN(most+1)]
}

func (c *kubeadmCase) generate(t *testing.T, hostname string) {
	dir := lab.PublicDir(t)
	version := c.oneOf("v1beta3", "v1beta4")
	if c.minor == 30 && c.IntN(10) > 0 {
		version = "v1beta3"
	}
	header := "apiVersion: kubeadm.k8s.io/" + version + "\n"
	node := c.registration(version, hostname) + c.writePatches(t, filepath.Join(dir, "patches"))
	// The dry run of a join needs a cluster before 1.32.
	if c.minor >= 32 && c.IntN(3) > 0 {
		c.verb = "join"
		c.config = header + "kind: JoinConfiguration\n" + node + "discovery: {bootstrapToken: " +
			"{token: abcdef.abcdef0123456789, apiServerEndpoint: '127.0.0.1:6443', unsafeSkipCAVerification: true}}\n"
		c.cluster = "---\nkind: KubeletConfiguration\nresolvConf: /run/systemd/resolve/resolv.conf\n"
	} else {
		c.verb = "init"
		c.config = header + "kind: InitConfiguration\nlocalAPIEndpoint: {advertiseAddress: 192.0.2.1}\n" + node +
			"---\n" + header + c.clusterDocuments()
	}
	c.file = filepath.Join(dir, "kubeadm.yaml")
	lab.Put(t, c.file, c.config)
}

func (c *kubeadmCase) registration(version, hostname string) string {
	var arguments []string
	names := c.someOf(5, "max-pods", "--max-pods", "node-labels", "node-ip", "node", "v", "register-with-taints",
		"hostname-override", "pod-infra-container-image", "container-runtime-endpoint", "cloud-provider")
	if version == "v1beta4" && len(names) > 1 && c.IntN(3) == 0 {
		names = append(names, names[0])
	}
	for _, name := range names {
		content := c.oneOf(`"5"`, `external`, `""`, `"a=b,c=d"`, `"x y"`, `'C:\k\a'`, `'"q"'`,
			`"é$x"`, `"k:NoExecute"`)
		if c.IntN(60) == 0 {
			content = c.oneOf("5", "true", "yes")
		}
		if version == "v1beta4" {
			arguments = append(arguments, fmt.Sprintf("{name: %q, value: %s}", name, content))
		} else {
			arguments = append(arguments, fmt.Sprintf("%q: %s", name, content))
		}
	}
	extra := "{" + strings.Join(arguments, ", ") + "}"
	if version == "v1beta4" {
		extra = "[" + strings.Join(arguments, ", ") + "]"
	}
	taints := c.someOf(3, "{key: gpu, effect: NoSchedule}", "{key: a/b, value: c, effect: NoExecute}",
		"{key: bare}", "{key: k, value: v}", "{key: e, value: '', effect: PreferNoSchedule}")
	return fmt.Sprintf("nodeRegistration:\n  name: %q\n  criSocket: %s\n  taints: [%s]\n  kubeletExtraArgs: %s\n",
		c.oneOf("", "node-1", "Node-2", hostname), c.oneOf("/run/crio.sock", "unix:///run/containerd.sock"),
		strings.Join(taints, ", "), extra)
}

func (c *kubeadmCase) clusterDocuments() string {
	lines := c.someOf(2, "imageRepository: example.com/k8s", c.oneOf(
		"networking: {serviceSubnet: 172.20.4.0/22}", "networking: {dnsDomain: example.test}"))
	if c.minor >= 32 && c.IntN(2) == 0 {
		lines = append(lines, "featureGates: {NodeLocalCRISocket: "+c.oneOf("true", "false")+"}")
	}
	lines = append(lines, "kind: ClusterConfiguration", fmt.Sprintf("kubernetesVersion: v1.%d.0", c.minor))
	if c.IntN(2) == 0 {
		lines = append(lines, "---", "apiVersion: kubelet.config.k8s.io/v1beta1", "kind: KubeletConfiguration")
		lines = append(lines, c.someOf(5, "maxPods: 50", "cgroupDriver: cgroupfs", "rotateCertificates: false",
			"clusterDNS: [192.0.2.53, 192.0.2.54]", "evictionHard: {memory.available: 5%, nodefs.available: 1Gi}",
			"staticPodPath: ''", "healthzPort: 0", "authentication: {anonymous: {enabled: true}}", "failSwapOn: no",
			"authorization: {mode: AlwaysAllow}", "resolvConf: /etc/other", "containerRuntimeEndpoint: unix:///x")...)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c *kubeadmCase) writePatches(t *testing.T, dir string) string {
	if c.IntN(6) == 0 {
		return ""
	}
	if c.IntN(30) > 0 {
		require.NoError(t, os.Mkdir(dir, 0o755))
		for range c.IntN(5) {
			kind := c.oneOf("", "+strategic", "+merge", "+json")
			content := c.patch(kind)
			if c.IntN(4) == 0 {
				content += "---\n" + c.patch(kind)
			}
			name := "kubeletconfiguration" + c.oneOf("", "0", "10", "2", "-z") + kind + c.oneOf(".yaml", ".json")
			switch c.IntN(40) {
			case 0, 1, 2:
				name = c.oneOf("kubeletconfiguration.yml", "kubelet.yaml", "etcd.yaml", "KubeletConfiguration.yaml")
			case 3:
				name = c.oneOf("kubeletconfiguration+other.yaml", "etcd+.yaml")
			case 9, 10, 11:
				content = c.oneOf("---\n", "# A comment\n---\n", "\n---\n") + content + c.oneOf("", "---\n")
			case 4, 5:
				name = "kubeletconfiguration/" + name
			case 6, 7, 8:
				content = c.oneOf("", "\n", "# nothing\n", "a: [\n", "- 1\n", "word\n", "---\n", "a: 1\n")
			}
			lab.Put(t, filepath.Join(dir, name), content)
			c.patches += "# " + name + "\n" + content
		}
		if c.IntN(30) == 0 {
			require.NoError(t, os.Symlink(dir, dir+"-link"))
			dir += c.oneOf("-link", "-link/")
		}
	}
	return "patches: {directory: " + dir + "}\n"
}

func (c *kubeadmCase) patch(kind string) string {
	if kind == "+json" {
		operations := c.someOf(2, "{op: add, path: /maxPods, value: 7}", "{op: add, path: /clusterDNS/-, value: a}",
			"{op: replace, path: /cgroupDriver, value: cgroupfs}", "{op: replace, path: /podPidsLimit, value: 9}",
			"{op: remove, path: /logging/verbosity}", "{op: add, path: /clusterDNS/0, value: b}",
			"{op: add, path: /kubeReserved, value: {cpu: 1, a/b: c}}", "{op: add, path: /a~1b, value: null}",
			"{op: copy, from: /healthzPort, path: /port}", "{op: move, from: /syncFrequency, path: /moved}",
			"{op: test, path: /healthzPort, value: 10248}", "{op: replace, path: /clusterDNS/0, value: c}",
			c.oneOf("{op: remove, path: /maxPods}", "{op: add, path: /evictionHard/x, value: z}", "{op: other}",
				"{op: copy, from: /missing, path: /port}", "{op: move, from: /missing, path: /port}"))
		return "[" + strings.Join(operations, ", ") + "]\n"
	}
	fields := c.someOf(4, "maxPods: "+c.oneOf("20", "null", "'many'", "010"), "unknownField: 1.5",
		"evictionHard: "+c.oneOf("{memory.available: 1Gi}", "{nodefs.available: null, imagefs.available: 5%}", "{}"),
		"clusterDNS: "+c.oneOf("[192.0.2.9]", "[]", "null"), "failSwapOn: "+c.oneOf("false", "no", "'no'", "On"),
		"authentication: "+c.oneOf("{webhook: {enabled: false}}", "{x509: null}", "{$patch: replace, x509: {}}"),
		"logging: "+c.oneOf("{verbosity: 3}", "{$patch: delete}", "null"), "containerRuntimeEndpoint: unix:///p",
		"featureGates: "+c.oneOf("{A: true}", "{B: false}", "{$patch: replace, C: true}"),
		"registerWithTaints: [{key: "+c.oneOf("a", "b")+", effect: NoSchedule}]", "rotateCertificates: false")
	return "{" + strings.Join(fields, ", ") + "}\n"
}
