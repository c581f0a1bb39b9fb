package kubeletconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\ndata:\n  kubelet: |\n" +
	"    kind: KubeletConfiguration\n    maxPods: 50\n"

func flatten(t *testing.T, source string) Config {
	document, err := Parse([]byte(source))
	require.NoError(t, err, source)
	return document.Flatten("file")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, source := range []string{
		"maxPods: 50", "\ufeffmaxPods: 50\r\n\r\n",
		"\xff\xfem\x00a\x00x\x00P\x00o\x00d\x00s\x00:\x00 \x005\x000\x00", `{"maxPods": 50}`,
		"---\n---\nkind: ClusterConfiguration\n---\nkind: KubeletConfiguration\nmaxPods: 50\n", configMap,
		`{"kind": "List", "items": [{"kind": "ConfigMap", "data": {"kubelet": "maxPods: 50"}}]}`,
	} {
		assert.Equal(t, "50", flatten(t, source).Meaning("maxPods"), source)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for previous := 'a'; previous < 'j'; previous++ {
		next := string(previous + 1)
		bomb += next + ": &" + next + " [" + strings.Repeat("*"+string(previous)+", ", 10) + "]\n"
	}
	for source, cause := range map[string]string{
		"kind: KubeProxyConfiguration\n---\nmaxPods: 1":     "hand it to kubeadm init",
		"kind: InitConfiguration":                           "keep only the KubeletConfiguration",
		"maxPods: 1\n---\nport: 1":                          "more than one",
		"maxPods: 1\nmaxPods: 2":                            "line 2",
		"cgroupDriver: bogus":                               "must be systemd or cgroupfs",
		"maxPods: lots":                                     "maxPods must be a whole number",
		"syncFrequency: 60":                                 "must be a duration",
		"clusterDNS: 10.0.0.1":                              "must be a list",
		"clusterDNS: [{a: b}]":                              "clusterDNS[] must be a single value",
		"crashLoopBackOff: {maxContainerRestartPeriod: 30}": "must be a duration",
		"reservedMemory: [{numaNode: first}]":               "reservedMemory[].numaNode must be a whole number",
		"registerWithTaints: [{value: 1.30}]":               "must be in quotes",
		"- a":                                               "not a mapping",
		"a: [":                                              "not valid YAML",
		"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200): "the limit is 100 levels",
		bomb: "the limit is 1000000 values",
	} {
		_, err := ParseDropIn([]byte(source))
		assert.ErrorContains(t, err, cause, source)
	}
}

func TestDropInGivesTemplatedStringsTheirTypes(t *testing.T) {
	document, err := ParseDropIn([]byte(`{"maxPods": "50", "maxOpenFiles": 1e6, "failSwapOn": "False",
		"featureGates": {"A": "yes"}, "kubeReserved": {"cpu": 1}}`))
	require.NoError(t, err)
	content, err := document.DropIn()
	require.NoError(t, err)
	assert.Contains(t, string(content), "kind: KubeletConfiguration\nfailSwapOn: false\nfeatureGates:\n  A: true\n"+
		"kubeReserved:\n  cpu: \"1\"\nmaxOpenFiles: 1000000\nmaxPods: 50\n")
}

func TestNestedFieldsAreTypedAndChecked(t *testing.T) {
	document, err := ParseDropIn([]byte(`{shutdownGracePeriodByPodPriority: [{priority: "100"}],
		logging: {flushFrequency: 2000000000}, authentication: {anonymus: {enabled: false}},
		authorization.mode: Webhook, evictionHard: {memory.available: 5%}}`))
	require.NoError(t, err)
	assert.Equal(t, []any{map[string]any{"priority": 100}}, document.Fields["shutdownGracePeriodByPodPriority"])
	assert.Equal(t, map[string]any{"flushFrequency": "2s"}, document.Fields["logging"])
	assert.Equal(t, []string{"authentication.anonymus", "authorization.mode"}, document.Unknown)
	assert.Equal(t, "authentication.anonymous", Suggest(document.Unknown[0]))
}

func TestDefaultsThatDependOnTheCommandLine(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/d/1.conf": "evictionHard: {memory.available: 200Mi}"}.Write(t, root)
	differing := func(expected string, args ...string) (paths []string) {
		node, err := Load(tree.New(tree.Style{}, root), flags.Words(pos.Origin{}, args...))
		require.NoError(t, err)
		for _, difference := range node.Compare(flatten(t, expected)) {
			paths = append(paths, difference.Path)
		}
		return paths
	}
	assert.Empty(t, differing("{}", "--config=/c"))
	assert.Empty(t, differing("evictionHard: {memory.available: 200Mi, nodefs.available: 10%, "+
		"imagefs.available: 15%, nodefs.inodesFree: 5%, imagefs.inodesFree: 5%}",
		"--config=/c", "--config-dir=/d"), "a drop-in adds to the defaults")
	assert.Equal(t,
		[]string{"authentication.anonymous.enabled", "authentication.webhook.enabled", "authorization.mode"},
		differing("{}", "--read-only-port=0"))
	assert.Equal(t, []string{"evictionHard.memory.available"},
		differing("evictionHard: {memory.available: 100Mi}", "--config=/c", "--eviction-hard="))
}

func TestComparisonIsByMeaning(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"syncFrequency: 60s", "syncFrequency: 1m0s", true},
		{"syncFrequency: 0s", "{}", true},
		{"maxPods: 110", "{}", true},
		{"kubeReserved: {cpu: 500m, memory: 1Gi}", "kubeReserved: {cpu: '0.5', memory: 1024Mi}", true},
		{"evictionSoftGracePeriod: {memory.available: 1m}", "evictionSoftGracePeriod: {memory.available: 60s}", true},
		{"{}", "evictionHard: {memory.available: 100Mi}", true},
		{"reservedMemory: [{limits: {memory: 1Gi}}]", "reservedMemory: 0:memory=1Gi", true},
		{"reservedSystemCPUs: 0,1,4", "reservedSystemCPUs: 4,0-1", true},
		{"reservedMemory: [{numaNode: 1, limits: {memory: 1Gi, x: 2}}]", "reservedMemory: 1:x=2,memory=1024Mi", true},
		{"enforceNodeAllocatable: [pods, system-reserved]", "enforceNodeAllocatable: [system-reserved, pods]", true},
		{"logging: {flushFrequency: 5000000000}", "{}", true},
		{"evictionHard: {memory.available: 100Mi, nodefs.available: 10%}",
			"evictionHard: {nodefs.available: 10%}", false},
		{"reservedSystemCPUs: '0'", "{}", false},
		{"reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]", "reservedMemory: 0:memory=1Gi", false},
		{"failSwapOn: false", "{}", false},
		{"healthzPort: 0", "{}", false},
		{"featureGates: {A: false}", "{}", false},
		{"clusterDNS: [a, b]", "clusterDNS: [b, a]", false},
	} {
		differences := Node{Effective: flatten(t, c.b)}.Compare(flatten(t, c.a))
		assert.Equal(t, c.same, len(differences) == 0, "%s | %s", c.a, c.b)
	}
}

func TestPrecedence(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{
		"/config.yaml": "maxPods: 1\nport: 1\npodsPerCore: 1\nfeatureGates: {A: true}\n" +
			"evictionHard: {nodefs.available: 1%}",
		"/d/10.conf":       "maxPods: 2\nport: null",
		"/d/sub/05.conf":   "\nmaxPods: 3",
		"/d/99.conf.saved": "maxPods: 4",
	}.Write(t, root)
	node, err := Load(tree.New(tree.Style{}, root), flags.Words(pos.Origin{},
		"--config=/config.yaml", "--config-dir", "/d",
		"--pods-per-core=5", "--feature-gates=B=true", "--eviction-hard=memory.available<5%"))
	require.NoError(t, err)
	assert.Empty(t, node.Compare(flatten(t, "maxPods: 3\npodsPerCore: 5\n"+
		"featureGates: {A: true, B: true}\nevictionHard: {memory.available: 5%}")))
	assert.Equal(t, "/d/sub/05.conf:2", node.Effective["maxPods"].String())
}

func TestMergeByRelease(t *testing.T) {
	for name, c := range map[string]struct {
		minor                    int
		main, dropIn, path, want string
	}{
		"pulls in the main file":     {34, "maxParallelImagePulls: 5", "", "serializeImagePulls", "false"},
		"pulls in a drop-in":         {34, "", "maxParallelImagePulls: 5", "serializeImagePulls", "true"},
		"reports follow updates":     {34, "nodeStatusUpdateFrequency: 4s", "", "nodeStatusReportFrequency", "4s"},
		"but not in a drop-in":       {34, "", "nodeStatusUpdateFrequency: 4s", "nodeStatusReportFrequency", "5m0s"},
		"1.31 ignores resolvConf":    {31, "", "resolvConf: /r", "resolvConf", "/etc/resolv.conf"},
		"1.32 reads resolvConf":      {32, "", "resolvConf: /r", "resolvConf", "/r"},
		"1.31 ignores null":          {31, "maxPods: 5", "maxPods: null", "maxPods", "5"},
		"1.32 deletes at null":       {32, "maxPods: 5", "maxPods: null", "maxPods", "110"},
		"1.31 keeps a zero":          {31, "", "maxPods: 0", "maxPods", "0"},
		"1.31 keeps an empty list":   {31, "enforceNodeAllocatable: []", "", "enforceNodeAllocatable", ""},
		"1.32 loses an empty list":   {32, "enforceNodeAllocatable: []", "", "enforceNodeAllocatable", "pods"},
		"1.35 fails on cgroup v1":    {35, "", "", "failCgroupV1", "true"},
		"a path is beside the file":  {34, "staticPodPath: pods", "", "staticPodPath", "/k/pods"},
		"no is false in YAML 1.1":    {34, "failSwapOn: no", "", "failSwapOn", "false"},
		"the last repeated key wins": {34, "maxPods: 5\nmaxPods: 6", "", "maxPods", "6"},
		"a merge key":                {34, "<<: {maxPods: 5}", "", "maxPods", "5"},
	} {
		node := Merge(Sources{
			Minor:   c.minor,
			Args:    flags.Words(pos.Origin{}, "--config=/k/c", "--config-dir=/d"),
			Main:    &File{"/k/c", []byte(header + c.main)},
			DropIns: []File{{"/d/1.conf", []byte(header + c.dropIn)}},
		})
		assert.Empty(t, node.Faults, name)
		assert.Equal(t, c.want, node.Effective.Meaning(c.path), name)
	}
}

func TestALinkedFolderIsSkipped(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/d/1.conf": header}.Write(t, root)
	require.NoError(t, os.Symlink("d", filepath.Join(root, "link")))
	for dir, want := range map[string]int{"/d": 1, "/link": 0, "/link/": 1} {
		node, err := LoadFor(34, tree.New(tree.Style{}, root), flags.Words(pos.Origin{}, "--config-dir="+dir))
		require.NoError(t, err)
		assert.Len(t, node.Read, want, dir)
	}
}

func TestDropInAddsWhatAFieldImplies(t *testing.T) {
	for source, want := range map[string]string{
		"maxParallelImagePulls: 5": "maxParallelImagePulls: 5\nserializeImagePulls: false\n",
		"maxParallelImagePulls: 1": "maxParallelImagePulls: 1\n",
		"cgroupsPerQOS: false":     "cgroupsPerQOS: false\nenforceNodeAllocatable: []\n",

		"{maxParallelImagePulls: 5, serializeImagePulls: true}": "maxParallelImagePulls: 5\n" +
			"serializeImagePulls: true\n",
	} {
		document, err := ParseDropIn([]byte(source))
		require.NoError(t, err)
		content, err := document.DropIn()
		require.NoError(t, err)
		_, fields, _ := strings.Cut(string(content), header)
		assert.Equal(t, want, fields)
	}
}

func TestParseQuantity(t *testing.T) {
	for quantity, want := range map[string]float64{
		"100m": 0.1, "1.5Gi": 1.5 * (1 << 30), "2k": 2000, "1e3": 1000, "1E": 1e18, "-.5": -0.5, "+5.": 5, "Mi": 0,
	} {
		number, ok := ParseQuantity(quantity)
		assert.True(t, ok, quantity)
		assert.Equal(t, want, number, quantity)
	}
	for _, quantity := range []string{"", "1GB", "1K", "1gi", "1 Gi", "10%", "1.2.3", "--1", "1e", "0x10", "Inf"} {
		_, ok := ParseQuantity(quantity)
		assert.False(t, ok, quantity)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(configMap))
	f.Add([]byte("evictionHard: {memory.available: 5%}\nclusterDNS: [a]\nlogging: {verbosity: '2'}\n"))
	f.Fuzz(func(t *testing.T, source []byte) {
		document, err := ParseDropIn(source)
		if err != nil {
			return
		}
		written, err := document.DropIn()
		require.NoError(t, err)
		require.Contains(t, string(written), "kind: KubeletConfiguration")
		config := document.Flatten("")
		require.Empty(t, Node{Effective: config}.Compare(config))
	})
}
