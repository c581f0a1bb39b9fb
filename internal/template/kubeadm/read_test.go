package kubeadm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// workers returns a KubeadmConfig in which the given spec begins on line 5.
func workers(spec string) string {
	return "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: workers}\nspec:\n  " +
		strings.ReplaceAll(spec, "\n", "\n  ") + "\n"
}

func named(kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: %s\nmetadata: {name: %s}\n%s\n",
		kind, name, rest)
}

func read(t testing.TB, input string) []*Object {
	t.Helper()
	objects, _, err := Read(manifest.Source{Name: "in.yaml", Content: []byte(input)})
	require.NoError(t, err)
	return objects
}

func packed(content string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(buffer.Bytes())
}

var pools = named("Cluster", "c", "spec: {controlPlaneRef: {kind: KubeadmControlPlane, name: cp}, "+
	"clusterNetwork: {services: {cidrBlocks: [172.20.0.0/16]}}}") +
	named("KubeadmControlPlane", "cp",
		"spec: {version: v1.34.1, kubeadmConfigSpec: {clusterConfiguration: {imageRepository: example.com}}}") +
	named("MachineDeployment", "md", `spec: {clusterName: c, template: {spec: {version: v1.33.0,
  bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: win}}, infrastructureRef: {kind: Box, name: b}}}}`) +
	named("Box", "b", "spec: {template: {spec: {osDisk: {osType: Windows}}}}") +
	named("KubeadmConfigTemplate", "win", "") +
	named("MachinePool", "mp", `spec: {template: {spec: {version: ${V:=v1.32.0},
  bootstrap: {configRef: {kind: KubeadmConfig, name: ${C}-pool}}}}}`) +
	named("KubeadmConfig", "${C}-pool", "")

var clusterClass = named("ClusterClass", "class", `spec:
  controlPlane: {templateRef: {kind: KubeadmControlPlaneTemplate, name: cp}}
  workers:
    machineDeployments:
    - {class: gpu, bootstrap: {templateRef: {kind: KubeadmConfigTemplate, name: a}}}
    - {class: plain, template: {bootstrap: {ref: {kind: KubeadmConfigTemplate, name: b}}}}
  patches:
  - name: files
    definitions:
    - selector: {kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: ["gp*"]}}}
      jsonPatches: [{path: /spec/template/spec/files/-}]
  - name: users
    definitions:
    - selector: {kind: KubeadmControlPlaneTemplate}
      jsonPatches: [{path: /spec/template/spec/kubeadmConfigSpec/users}]`) +
	named("Cluster", "c", "spec: {topology: {classRef: {name: class}, version: v1.31.2}}") +
	named("KubeadmControlPlaneTemplate", "cp", "") + named("KubeadmConfigTemplate", "a", "") +
	named("KubeadmConfigTemplate", "b", "")

func TestRead(t *testing.T) {
	const asJSON = `{"apiVersion":"x/v1beta1","kind":"KubeadmConfig","metadata":{"name":"j{{"},"spec":{}}`
	const kubeadmHeader = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: "
	for name, c := range map[string]struct {
		input string
		want  []string
	}{
		"pools": {pools, []string{
			"cp|v1.34.1|linux|[first control plane later control plane]",
			"win|v1.33.0|windows|[worker]", "${C}-pool|${V:=v1.32.0}||[worker]",
		}},
		"a ClusterClass": {clusterClass, []string{
			"cp|v1.31.2|linux|[first control plane later control plane]",
			"gpu|v1.31.2||[worker]", "plain|v1.31.2||[worker]",
		}},
		"a mark and CRLF": {
			"\ufeff" + strings.ReplaceAll("# a\n---\n---\nword\n---\n"+workers(""), "\n", "\r\n"),
			[]string{"workers|||[worker]"},
		},
		"a List in JSON":    {"{\"kind\":\"List\",\n\t\"items\":[" + asJSON + "]}", []string{"j{{|||[worker]"}},
		"Windows by a path": {workers("files: [{path: 'c:/k/a'}]"), []string{"workers||windows|[worker]"}},
		"init": {
			kubeadmHeader + "InitConfiguration\n---\nkind: ClusterConfiguration\nkubernetesVersion: v1.32.0",
			[]string{"in.yaml|v1.32.0|linux|[first control plane]"},
		},
		"a Machine of the control plane": {
			workers("") + named("Machine", "m, labels: {cluster.x-k8s.io/control-plane: ''}",
				"spec: {bootstrap: {configRef: {kind: KubeadmConfig, name: workers}}}"),
			[]string{"workers||linux|[first control plane later control plane]"},
		},
		"a joining control plane": {
			kubeadmHeader + "JoinConfiguration\ncontrolPlane: {}", []string{"in.yaml||linux|[later control plane]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, o := range read(t, c.input) {
				got = append(got, fmt.Sprintf("%s|%s|%s|%v", o.Name, o.Version().Str(), o.OS.Name, o.Roles))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestReadRefuses(t *testing.T) {
	bomb := "a0: &a0 [SECRET]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	zipBomb := "files: [{path: /a, encoding: gzip+base64, content: " +
		packed(strings.Repeat("0", manifest.MaxSize+1)) + "}]"
	many := func(limit int) string { return "[" + strings.Repeat("SECRET, ", limit+1) + "]" }
	const base = "---\nkind: KubeletConfiguration\nmaxPods: "
	for name, c := range map[string]struct{ input, want string }{
		"nothing":           {"", "in.yaml has no KubeadmConfig,"},
		"unrelated objects": {"kind: Secret\ndata: SECRET", "in.yaml has no KubeadmConfig,"},
		"malformed":         {"a: b\n---\nc: d\ne: SECRET: f", "in.yaml:4: this is not valid YAML"},
		"an unknown alias":  {"password: *SECRET", "in.yaml:1: this is not valid YAML"},
		"huge":              {strings.Repeat("#", manifest.MaxSize+1), "is 16 MiB"},
		"many values":       {strings.Repeat("a,", yamltree.MaxValues+1), "1000000 lines and values"},
		"deep":              {strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested too deeply"},
		"very deep":         {strings.Repeat("[", 100_000), "nested too deeply"},
		"an alias loop":     {"a: &a [*a]", "nested too deeply"},
		"an alias bomb":     {bomb, "once its aliases are expanded"},
		"a gzip bomb":       {workers(zipBomb), "once they are unpacked"},
		"many objects":      {strings.Repeat(named("KubeadmConfig", "a", ""), maxObjects+1), "too many objects"},
		"many commands":     {workers("bootCommands: " + many(maxItems)), "in.yaml:5: there are too many commands"},
		"many taints":       {registration("taints: " + many(maxItems)), "too many taints"},
		"many arguments":    {registration("kubeletExtraArgs: " + many(maxArguments)), "too many words"},
		"many words":        {registration("kubeletExtraArgs: {v: '" + many(maxArguments) + "'}"), "too many words"},
		"a huge base":       {workers("") + base + many(maxConfigValues), "too many values"},
		"a huge patch":      {withPatch(patch.Kubelet, strings.Repeat("a: b\n", maxConfigValues+1)), "too many fields"},
		"a huge class": {
			workers("") + named("ClusterClass", "c", "spec: {patches: "+many(200)+"}"), "too many pools",
		},
		"an old version": {"apiVersion: x/v1alpha4\nkind: KubeadmConfig", "must end in v1beta1 or v1beta2"},
		"a misspelt kind": {
			workers("") + "---\napiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeAdmConfig",
			"in.yaml:8: bootstrap.cluster.x-k8s.io has no kind KubeAdmConfig; write KubeadmConfig",
		},
		"no kind":   {workers("") + "---\napiVersion: cluster.x-k8s.io/v1beta1\nKind: Cluster", "has no kind"},
		"two bases": {workers("") + base + "1\n" + base + "2", "different KubeletConfigurations"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Read(manifest.Source{Name: "in.yaml", Content: []byte(c.input)})
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "SECRET")
		})
	}
}

func TestSelect(t *testing.T) {
	objects := read(t, pools)
	for name, c := range map[string]struct {
		patterns             []string
		os                   target.OS
		used, other, failure string
	}{
		"all for Linux":     {os: target.Linux, used: "cp, ${C}-pool", other: "win"},
		"all for Windows":   {os: target.Windows, used: "win, ${C}-pool", other: "cp"},
		"a pattern":         {patterns: []string{"*-pool"}, os: target.Linux, used: "${C}-pool"},
		"no match":          {patterns: []string{"cp", "x"}, failure: `no object's name matches "x"`},
		"a bad pattern":     {patterns: []string{"["}, failure: "not a valid pattern"},
		"only the other OS": {patterns: []string{"win"}, os: target.Linux, failure: "no object is for a linux image"},
	} {
		t.Run(name, func(t *testing.T) {
			used, other, err := Select(objects, c.patterns, c.os)
			if c.failure != "" {
				assert.ErrorContains(t, err, c.failure)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, []string{c.used, c.other}, []string{namesOf(used), namesOf(other)})
		})
	}
}

// TestPublishedTemplates needs a folder of providers' templates, which the project cannot carry.
func TestPublishedTemplates(t *testing.T) {
	dir := os.Getenv("KUBELETSVC_PROVIDERS")
	if dir == "" {
		t.Skip("set KUBELETSVC_PROVIDERS to a folder with the templates of Cluster API providers")
	}
	sources, err := manifest.Load([]string{dir}, nil)
	require.NoError(t, err)
	kind := regexp.MustCompile(`(?m)^kind: "?Kubeadm(Config|ControlPlane)(Template)?"?\s*$`)
	var files, total int
	for _, source := range sources {
		want := len(kind.FindAll(source.Content, -1))
		if want == 0 {
			continue
		}
		objects, _, err := Read(source)
		assert.NoError(t, err)
		assert.GreaterOrEqual(t, len(objects), want, source.Name)
		for _, object := range objects {
			for _, role := range object.Roles {
				for _, found := range predictOn(object, Machine{Role: role, Minor: 34}).Findings {
					assert.False(t, found.StopsKubelet, "%s: %s", found.At, found.Message.Render())
				}
			}
		}
		files++
		total += want
	}
	t.Logf("read %d objects in %d files", total, files)
	assert.NotZero(t, total)
}

func FuzzRead(f *testing.F) {
	withAliases := workers("a: &a {b: c}\nd: {<<: *a}\n${E}\nf: g")
	for _, seed := range []string{pools, clusterClass, workers(typical), withAliases} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		objects, _, err := Read(manifest.Source{Name: "in.yaml", Content: []byte(input)})
		require.Equal(t, err != nil, len(objects) == 0)
		for _, object := range objects {
			for _, system := range []target.OS{target.Linux, target.Windows} {
				flagsFile := predictOn(object, Machine{Minor: 34, Overlay: emptyImage(system)}).KubeadmFiles[0]
				require.Equal(t, 1, bytes.Count(flagsFile.Content, []byte("\n")))
			}
		}
	})
}

const typical = `files:
- path: /etc/patches/kubeletconfiguration+json.yaml
  content: '[{op: add, path: /clusterDNS/-, value: 192.0.2.1}]'
- {path: /a.sh, content: "sed -i s/a/b/ /etc/fstab"}
preKubeadmCommands: ['hostnamectl set-hostname "{{ name }}"', bash -c /a.sh]
joinConfiguration:
  patches: {directory: /etc/patches}
  nodeRegistration:
    name: '{{ ds.meta_data.local_hostname }}'
    taints: [{key: a, effect: NoSchedule}]
    kubeletExtraArgs: {cloud-provider: external, node-labels: pool=${POOL}}`

func BenchmarkReadAndPredict(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var input strings.Builder
		for i := range count {
			name := fmt.Sprint("pool", i)
			input.WriteString(named("MachinePool", name,
				"spec: {template: {spec: {version: v1.34.0, bootstrap: {configRef: {kind: KubeadmConfig, name: "+
					name+"}}}}}"))
			input.WriteString("---\n" + strings.Replace(workers(typical), "workers", name, 1))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				for _, object := range read(b, input.String()) {
					predictOn(object, Machine{Minor: 34})
				}
			}
		})
	}
}
