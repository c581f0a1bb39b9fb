package check

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// joinCase is a healthy image with some changes, a template, and all the findings of their pair.
type joinCase struct {
	name  string
	image machineCase
	// spec is that of a KubeadmConfig, from line 5 of t.yaml. more holds further documents.
	spec, more string
	want       []string
	says       string
	// verdict is wired unless it is set.
	verdict report.Verdict
}

func (c joinCase) judge(t *testing.T) Machine {
	image := target.Folder(target.Linux, t.TempDir()).Target
	files := c.image.tree()
	files["/etc/resolv.conf"] = ""
	files["/etc/systemd/system/kubelet.service.d/10-restart.conf"] = "[Service]\nRestart=always\n"
	files["/etc/systemd/system/multi-user.target.wants/kubelet.service"] = testkit.Link("../kubelet.service")
	files.Write(t, image.Root)
	options, err := spec.Defaults().Complete(image)
	require.NoError(t, err)
	alone, err := start.Definition(image, systemd.Manager{}, options)
	require.NoError(t, err)
	alone.Complete(t.Context(), image, start.Evidence{})

	source := "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: w}\nspec:" +
		strings.ReplaceAll("\n"+cmp.Or(c.spec, "files: []"), "\n", "\n  ") + "\n---\n" + c.more
	objects, err := kubeadm.Read(kubeadm.Source{Name: "t.yaml", Content: []byte(source)})
	require.NoError(t, err)
	pair := start.Image{Target: image, Manager: systemd.Manager{}, Snapshot: alone}
	pair.Sources = map[string]bool{"t.yaml": true}
	last := &objects[len(objects)-1]
	s, err := pair.FirstStart(t.Context(), last, last.Roles[0])
	require.NoError(t, err)
	return JudgeJoin(s)
}

func runJoinCases(t *testing.T, cases []joinCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			machine := c.judge(t)
			require.Equal(t, c.want, machineSummary(machine.Findings), "%v", machine.Findings)
			assert.Equal(t, cmp.Or(c.verdict, report.Wired), machine.Verdict)
			assert.Contains(t, fmt.Sprint(machine.Findings), c.says)
			assert.NotRegexp(t, `hunter|unknown\d+value`, fmt.Sprint(machine))
		})
	}
}

func extraArgsOf(pairs string) string {
	return "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {" + pairs + "}}}"
}

func fileOf(path, content string) string {
	return fmt.Sprintf("files: [{path: %s, content: %q}]\n", path, content)
}

func secretAt(path string) string {
	return "files: [{path: " + path + ", contentFrom: {secret: {name: s, key: k}}}]\n"
}

func patchOf(content string) string {
	return fileOf("/p/kubeletconfiguration.yaml", content) + "joinConfiguration: {patches: {directory: /p}}"
}

const (
	line5        = "t.yaml:5"
	line6        = "t.yaml:6"
	siteDropIn   = "/etc/systemd/system/kubelet.service.d/30-site.conf"
	dropInHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	unwiring     = "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet\n"
)

func TestEveryCheckAppliesToAJoin(t *testing.T) {
	runJoinCases(t, []joinCase{
		{name: "a file for /dev/null", spec: fileOf("/dev/null", "a")},
		{name: "a sound template", spec: extraArgsOf("cloud-provider: external")},
		{
			name: "a removed flag among others",
			spec: "joinConfiguration:\n  nodeRegistration:\n    kubeletExtraArgs:\n" +
				"      v: '2'\n      network-plugin: cni",
			want: failsAt(report.FlagRejected, "t.yaml:9"),
		},
		{name: "a space splits a value", spec: extraArgsOf("root-dir: /a b"), want: failsAt(report.StrayWord, line5)},
		{
			name: "a file that nobody writes", spec: extraArgsOf("client-ca-file: /ca"),
			want: failsAt(FileMissing, line5),
		},
		{name: "a file that the template writes", spec: fileOf("/ca", machinePEM) + extraArgsOf("client-ca-file: /ca")},
		{
			name: "kubeadm finds CRI-O by itself",
			image: machineCase{files: testkit.Tree{
				"/usr/bin/containerd": nil, machineContainerd: nil, "/usr/bin/crio": testkit.Program,
			}},
		},
		{
			name: "a drop-in without its kind", spec: fileOf("/d/a.conf", "maxPods: 1") + extraArgsOf("config-dir: /d"),
			want: failsAt(ConfigRejected, line5), says: "kind: KubeletConfiguration",
		},
		{name: "a bad patch", spec: patchOf("imageGCHighThresholdPercent: 70"), want: failsAt(ConfigRejected, line5)},
		{
			name: "a drop-in that unwires", spec: fileOf(siteDropIn, unwiring),
			want: failsAt(report.FlagsLost, line5), verdict: report.NotWired,
		},
		{
			name: "kubelet comes at boot", spec: secretAt("/etc/extensions/kubernetes.raw"),
			want: warnsAt(JoinUnknown, line5), verdict: report.Unknown,
		},
	})
}

func TestUnknownValuesAreNeverErrors(t *testing.T) {
	runJoinCases(t, []joinCase{
		{
			name: "in flags",
			spec: extraArgsOf(`max-pods: "${N}", node-ip: "{{ ip }}", cloud-provider: "${C}", node-labels: "${L}", ` +
				`feature-gates: "${G}", client-ca-file: "/${F}", eviction-hard: "${E}", config-dir: "/${D}"`),
		},
		{name: "as a flag's name", spec: extraArgsOf(`"${NAME}": x`)},
		{
			name: "but a removed flag is refused with any value", spec: extraArgsOf(`network-plugin: "${P}"`),
			want: failsAt(report.FlagRejected, line5),
		},
		{
			name: "in the other field of a relation",
			spec: patchOf("imageGCHighThresholdPercent: 70\nimageGCLowThresholdPercent: {{ low }}"),
			want: warnsAt(ConfigRejected, line5),
		},
		{
			name: "in a drop-in",
			spec: fileOf("/d/a.conf", dropInHeader+"maxPods: {{ n }}\nport: ${P}") + extraArgsOf("config-dir: /d"),
		},
		{
			name: "in the path of a program", spec: fileOf(siteDropIn, "[Service]\nExecStartPre=/opt/{{ tool }}"),
			want: warnsAt(JoinIncomplete, line5), verdict: report.Unknown,
		},
		{name: "a certificate from a Secret", spec: secretAt("/ca") + extraArgsOf("client-ca-file: /ca")},
		{
			name: "a drop-in from a Secret", spec: secretAt("/d/a.conf") + extraArgsOf("config-dir: /d"),
			want: warnsAt(JoinIncomplete, line5),
		},
		{
			name: "a unit from a Secret", spec: secretAt(siteDropIn),
			want: warnsAt(JoinIncomplete, line5), verdict: report.Unknown,
		},
	})
}

func TestFindingsDoNotQuoteFiles(t *testing.T) {
	const providers = "image-credential-provider-config: /c, image-credential-provider-bin-dir: /bin"
	for name, template := range map[string]string{
		"ignored lines": fileOf(siteDropIn, "[Service]\nhunter2\nhunter2=hunter2\nEnvironment=A=b hunter2\n"),
		"a hook":        fileOf(siteDropIn, "[Service]\nExecStartPre=/gone --password hunter2\n"),
		"a setting":     fileOf(siteDropIn, "[Service]\nUser=hunter2\nType=hunter2\n"),
		"variables":     fileOf("/etc/default/kubelet", "export P=hunter2\nKUBELET_EXTRA_ARGS='hunter2\n"),
		"a wrapper": "files: [{path: /w, permissions: '0755', " +
			"content: \"#!/bin/sh\\nP=hunter2 hunter2 $(hunter2)\"}, " +
			"{path: " + siteDropIn + `, content: "[Service]\nExecStart=\nExecStart=/w hunter2"}]`,
		"a value in a patch":  patchOf("cpuManagerPolicy: hunter2"),
		"a type in a patch":   patchOf("maxPods: hunter2"),
		"a header in a patch": patchOf("staticPodURLHeader: {Authorization: hunter2}"),
		"a malformed patch":   patchOf("a: *hunter2"),
		"a malformed drop-in": fileOf("/d/a.conf", "a: *hunter2") + extraArgsOf("config-dir: /d"),
		"a type in a drop-in": fileOf("/d/a.conf", dropInHeader+"maxPods: [hunter2]") + extraArgsOf("config-dir: /d"),
		"providers":           fileOf("/c", "providers: hunter2") + extraArgsOf(providers),
		"containerd":          fileOf("/etc/containerd/config.toml", "password = hunter2"),
		"a split header":      extraArgsOf(`manifest-url-header: "Authorization: Bearer hunter2 -hunter3"`),
		"a misspelt header":   extraArgsOf(`manifestUrlHeader: "Authorization: Bearer hunter2"`),
		"a header in a file":  fileOf("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--manifest-url-header=A: hunter2"),
		"a query":             extraArgsOf(`manifest-url: "https://hunter2@h/p?a=b&token=hunter2", x: y`),
		"a split password":    "preKubeadmCommands: [echo pa&hunter2]",
		"a command":           "preKubeadmCommands: [login --password hunter2]",
		"flags":               extraArgsOf(`manifest-url-header: hunter2, manifest-url: "https://u:hunter2@h", x: y`),
	} {
		t.Run(name, func(t *testing.T) {
			machine := joinCase{spec: template}.judge(t)
			assert.NotEmpty(t, machine.Findings)
			assert.NotContains(t, fmt.Sprint(machine), "hunter")
		})
	}
}

func TestWhatTheNodeRegistersAs(t *testing.T) {
	for name, c := range map[string]struct {
		given joinCase
		want  report.Node
	}{
		"flags": {
			joinCase{
				image: machineCase{args: "--node-labels=b=image"},
				spec:  extraArgsOf(`node-labels: "a={{ x }},b=2", cloud-provider: external, provider-id: "p://${ID}"`),
			},
			report.Node{
				Labels:     map[string]string{"a": "{{ x }}", "b": "image"},
				Taints:     []string{kubeadm.ClusterAPITaint, cloudTaint},
				ProviderID: "p://${ID}",
			},
		},
		"configuration": {
			joinCase{more: "kind: JoinConfiguration\napiVersion: kubeadm.k8s.io/v1beta4\n---\n" + dropInHeader +
				"providerID: p://1\nregisterWithTaints: [{key: a, effect: NoExecute}]"},
			report.Node{Labels: map[string]string{}, Taints: []string{"a:NoExecute"}, ProviderID: "p://1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			node := c.given.judge(t).Node
			node.Argv = nil
			assert.Equal(t, c.want, node)
		})
	}
}

func TestImageOverridesTheTemplatesFlags(t *testing.T) {
	overridden := failsAt(report.FlagOverridden, atArgs)
	runJoinCases(t, []joinCase{
		{name: "a flag", image: machineCase{args: "--v=4"}, spec: extraArgsOf("v: '2'"), want: overridden, says: line5},
		{name: "with the same value", image: machineCase{args: "--v=2"}, spec: extraArgsOf("v: '2'")},
		{
			name: "whose value is unknown", image: machineCase{args: "--v=2"}, spec: extraArgsOf(`v: "${V}"`),
			want: warnsAt(report.FlagOverridden, atArgs), says: "--v=${V}",
		},
		{
			name: "Cluster API's taint", image: machineCase{args: "--register-with-taints=a:NoSchedule"},
			want: overridden,
		},
		{name: "a default of kubeadm", image: machineCase{args: "--pod-infra-container-image=pause:1"}},
	})
}
