package kubeadm

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

func predict(t *testing.T, input string, machine Machine) *Prediction {
	t.Helper()
	return predictOn(read(t, input)[0], machine)
}

func predictOn(object *Object, machine Machine) *Prediction {
	if machine.Overlay == nil {
		machine.Overlay = emptyImage(object.OS)
	}
	return object.Predict(machine)
}

func emptyImage(system target.OS) *target.Writable {
	style := map[target.OS]tree.Style{target.Windows: {Drive: "C:"}}[system]
	return (&target.Target{Files: tree.New(style, "/no/such/image"), Windows: winsys.NewMemory(nil)}).Overlay()
}

func imageWith(t *testing.T, files map[string]string) *target.Writable {
	image, writer := tree.NewWritable(tree.Style{}, t.TempDir())
	for name, content := range files {
		require.NoError(t, writer.MkdirAll(tree.Style{}.Dir(name)))
		require.NoError(t, writer.WriteFile(name, []byte(content), 0o644))
	}
	return (&target.Target{Files: image}).Overlay()
}

func registration(fields string) string {
	return workers("joinConfiguration:\n  nodeRegistration:\n    " + strings.ReplaceAll(fields, "\n", "\n    "))
}

func withPatch(name, content string) string {
	return workers("joinConfiguration: {patches: {directory: /p}}\nfiles:\n- path: /p/" + name +
		"\n  content: |\n    " + strings.ReplaceAll(content, "\n", "\n    "))
}

func TestArguments(t *testing.T) {
	const taint = "--register-with-taints=" + ClusterAPITaint + "@2"
	for name, c := range map[string]struct {
		input   string
		machine Machine
		want    []string
	}{
		"defaults of 1.30 on Windows": {workers(""), Machine{Minor: 30, Overlay: emptyImage(target.Windows)}, []string{
			"--container-runtime-endpoint=npipe:////./pipe/containerd-containerd@0",
			"--pod-infra-container-image=registry.k8s.io/pause:3.9@0", taint,
		}},
		"sorted": {registration("name: Node\nkubeletExtraArgs:\n  v: '2'\n  a: ''"), Machine{Minor: 35}, []string{
			"--a=@10", "--hostname-override=node@7", taint, "--v=2@9",
		}},
		"defaults first from 1.36": {registration("kubeletExtraArgs: {a: b}"), Machine{}, []string{taint, "--a=b@7"}},
		"the host's own name":      {registration("name: node"), Machine{Hostname: "Node"}, []string{taint}},
		"taints": {registration("taints: [{key: a, value: b, effect: NoExecute}]"), Machine{}, []string{
			"--register-with-taints=a=b:NoExecute," + ClusterAPITaint + "@7",
		}},
		"placeholders": {
			registration("name: {{ ds.Name }}\n" +
				"kubeletExtraArgs: {a: \"{{ x[\\\"y\\\"] }}\", b: ${B:=a: b}, c: unknown0value}"),
			Machine{},
			[]string{"--hostname-override={{ ds.Name }}@7", taint, `--a={{ x["y"] }}@8`, "--b=${B:=a: b}@8",
				"--c=unknown0value@8"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			prediction := predict(t, c.input, c.machine)
			var got []string
			for _, argument := range prediction.Arguments {
				got = append(got, fmt.Sprintf("%s@%d", prediction.AsWritten(argument.String()), argument.Origin.Line))
			}
			assert.Equal(t, c.want, got)
			assert.Len(t, strings.Fields(string(prediction.KubeadmFiles[0].Content)), len(c.want))
		})
	}
}

func TestControlPlaneTaints(t *testing.T) {
	input := named("KubeadmControlPlane", "cp",
		"spec: {kubeadmConfigSpec: {joinConfiguration: {nodeRegistration: {taints: []}}}}")
	first := predict(t, input, Machine{Role: FirstControlPlane})
	assert.Empty(t, first.Arguments)
	assert.Equal(t, []string{"node-role.kubernetes.io/control-plane:NoSchedule"}, first.APITaints)
	assert.Empty(t, predict(t, input, Machine{Role: LaterControlPlane}).APITaints)
}

func TestWorkerInheritsFromItsCluster(t *testing.T) {
	worker := read(t, pools)[1]
	assert.Equal(t, "v1.34.1", worker.ControlPlaneVersion.Text)
	files := predictOn(worker, Machine{Minor: 34}).KubeadmFiles
	assert.Equal(t, `C:\var\lib\kubelet\kubeadm-flags.env`, files[0].Path)
	assert.Contains(t, string(files[0].Content), "example.com/pause:3.10.1")
	for _, line := range []string{
		`clusterDNS: ["172.20.0.10"]`, `resolvConf: ""`, `staticPodPath: "C:\\etc\\kubernetes\\manifests"`,
	} {
		assert.Contains(t, string(files[1].Content), line+"\n")
	}
}

func TestWorkerFindsItsControlPlaneWithoutTheCluster(t *testing.T) {
	const label = ", labels: {cluster.x-k8s.io/cluster-name: c}"
	input := named("KubeadmConfig", "w"+label, "") + named("KubeadmControlPlane", "cp"+label, "spec: {version: v1.33.0}")
	assert.Equal(t, "v1.33.0", read(t, input)[0].ControlPlaneVersion.Text)
}

func TestAHugeFolderOfPatchesIsNotRead(t *testing.T) {
	files := map[string]string{}
	for i := range maxItems + 1 {
		files[fmt.Sprint("/", i)] = ""
	}
	input := workers("joinConfiguration: {patches: {directory: /}}")
	found := predict(t, input, Machine{Overlay: imageWith(t, files)}).Findings
	require.Len(t, found, 1)
	assert.Equal(t, finding.JoinIncomplete, found[0].Rule)
}

func TestFiles(t *testing.T) {
	prediction := predict(t, workers(`files:
- path: /a
  append: true
  permissions: "0600"
  content: |
    two {{ a b }}
    three ${KEPT}
- {path: //a, append: true, permissions: "0700", encoding: base64, content: Zm91cgpmaXZl}
- {path: /b, content: replaced}
- {path: /b, encoding: gzip+base64, content: `+packed("{{ raw }}")+`}
- {path: /c, contentFrom: {secret: {name: s}}}
- {path: /d, encoding: base64, content: ${D}}`), Machine{Overlay: imageWith(t, map[string]string{"/a": "one\n"})})
	var got []string
	for _, file := range prediction.Files {
		got = append(got, fmt.Sprint(file.Path, " ", file.Unknown, " ", string(file.Content)))
	}
	assert.Equal(t, []string{
		"/a false one\ntwo unknown1value\nthree ${KEPT}\nfour\nfive", "/b false {{ raw }}", "/c true ", "/d true ",
	}, got)
	assert.Equal(t, fs.FileMode(0o700), prediction.Files[0].Mode)
	for line, want := range []string{"in.yaml:12", "/a:1", "in.yaml:10", "in.yaml:11", "in.yaml:12", "in.yaml:12"} {
		assert.Equal(t, want, prediction.Files[0].OriginOf(line).String())
	}
}

func TestConfig(t *testing.T) {
	input := withPatch("kubeletconfiguration1.yaml", "maxPods: 2\nevictionHard:\n  a: 1%\n  b: ${B}\nport: {{ p }}") +
		"---\nkind: ConfigMap\nmetadata: {name: kubelet-config}\ndata:\n  kubelet: |\n" +
		"    maxPods: 9\n    podsPerCore: 3"
	image := imageWith(t, map[string]string{"/p/kubeletconfiguration0+merge.json": `{"maxPods": 1, "failSwapOn": no}`})
	prediction := predict(t, input, Machine{Minor: 34, Overlay: image, SystemdResolved: true})
	at := func(line int) Origin { return Origin{File: "in.yaml", Line: line} }
	assert.Equal(t, []Field{
		{"evictionHard.a", at(11), true, false}, {"evictionHard.b", at(12), true, true},
		{"failSwapOn", Origin{File: "/p/kubeletconfiguration0+merge.json", Line: 1}, true, false},
		{"maxPods", at(9), true, false}, {"podsPerCore", at(20), false, false}, {"port", at(13), true, true},
	}, prediction.Fields)

	config := prediction.KubeadmFiles[1]
	before, _, found := strings.Cut(string(config.Content), "maxPods: 2\n")
	require.True(t, found)
	assert.Equal(t, at(9), config.OriginOf(strings.Count(before, "\n")+1))
	assert.False(t, placeholder.In(string(config.Content)))
	assert.Contains(t, string(config.Content), "failSwapOn: false\n")
	assert.Contains(t, string(config.Content), `resolvConf: "/run/systemd/resolve/resolv.conf"`)
}
