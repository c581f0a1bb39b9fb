//go:build long

package buildertests

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func workerConfig(spec string) string {
	return "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\nmetadata: {name: workers}\nspec:" +
		strings.ReplaceAll("\n"+spec, "\n", "\n  ") + "\n"
}

func withArgument(name, value string) string {
	return "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: " + name + ", value: '" + value + "'}]}}"
}

func withPatch(name, content string) string {
	return "files: [{path: /etc/kubernetes/patches/" + name + ", content: '" + content + "'}]\n" +
		"joinConfiguration: {patches: {directory: /etc/kubernetes/patches}}"
}

type bootedTemplate struct {
	spec, imageArgs string
	// code is that of the finding that the prediction must have.
	// complaint is what kubelet or kubeadm says if the join fails.
	code      finding.Code
	complaint string
}

var bootedTemplates = map[string]bootedTemplate{
	"labels-and-taints": {spec: `joinConfiguration:
  nodeRegistration:
    name: '{{ local_hostname }}-node'
    taints: [{key: gpu, value: a100, effect: NoSchedule}, {key: spot, effect: PreferNoSchedule}]
    kubeletExtraArgs:
    - {name: node-labels, value: "pool=a,tier=b"}
    - {name: cloud-provider, value: external}
    - {name: provider-id, value: "lab://'{{ local_hostname }}'"}`},
	"patch":         {spec: withPatch("kubeletconfiguration+merge.yaml", "providerID: lab://patched")},
	"ignored-patch": {spec: withPatch("kubeletconfiguration.yml", "providerID: lab://x"), code: finding.PatchIgnored.Code},
	"discarded-taints": {code: finding.TaintsDiscarded.Code, spec: `joinConfiguration:
  nodeRegistration:
    taints: [{key: gpu, effect: NoSchedule}]
    kubeletExtraArgs: [{name: register-with-taints, value: "a=b:NoSchedule"}]`},
	"image-overrides": {
		spec:      withArgument("node-labels", "pool=a"),
		imageArgs: "--register-with-taints=image=yes:NoSchedule --node-labels=image=yes",
		code:      finding.FlagOverridden.Code,
	},
	"unwired": {code: finding.FlagsLost.Code, spec: withArgument("node-labels", "pool=a") + `
files:
- path: /etc/systemd/system/kubelet.service.d/30-site.conf
  content: |
    [Service]
    ExecStart=
    ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
      --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf`},
	"removed-flag": {
		spec: withArgument("azure-container-registry-config", "/etc/kubernetes/azure.json"),
		code: finding.FlagRejected.Code, complaint: "unknown flag: --azure-container-registry-config",
	},
	"built-in-cloud": {
		spec: withArgument("cloud-provider", "aws"),
		code: finding.FlagRejected.Code, complaint: "built-in cloud providers are disabled",
	},
	"missing-file": {
		spec: withArgument("client-ca-file", "/etc/kubernetes/none.crt"),
		code: finding.FileMissing.Code, complaint: "none.crt: no such file",
	},
	"bad-patch": {
		spec: withPatch("kubeletconfiguration+merge.yaml", "imageGCHighThresholdPercent: 70"),
		code: finding.ConfigRejected.Code, complaint: "imageGCLowThresholdPercent",
	},
}

func TestRealJoinsAreAsPredicted(t *testing.T) {
	forEach(t, slices.Sorted(maps.Keys(bootedTemplates)), func(t *testing.T, name string) {
		template := bootedTemplates[name]
		g := lab.NewLinux(t, "systemd")
		installed := lab.Result(t, g, "install", "--verify-method=static", "--extra-args="+template.imageArgs)
		requireWired(t, installed, report.Static)
		base := lab.Kubectl(t, "-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml").OK(t)
		write(t, g, "/lab/cluster.yaml", workerConfig(template.spec)+"---\n"+base)
		result := lab.Result(t, g, "verify", "--verify-method=static", "--kubeadm-config=/lab/cluster.yaml")
		require.Len(t, result.Joins, 1, result.Text(false))
		if template.code == "" {
			assert.Zero(t, result.ExitStatus(), result.Text(false))
		} else {
			assert.Equal(t, "workers", requireFinding(t, result, template.code).Join)
		}
		assert.Equal(t, template.complaint != "", result.Joins[0].Startup == report.Refused, result.Text(false))

		if template.complaint != "" {
			assert.NotZero(t, g.Boot(t, template.spec, "8s").Status)
			assert.Contains(t, g.Shell(t, "journalctl -u kubelet -o cat").OK(t), template.complaint)
			return
		}
		g.Boot(t, template.spec, "90s").OK(t)
		var predicted report.Node
		filled := strings.ReplaceAll(string(report.ASCIIJSON(result.Joins[0].Node)), "{{ local_hostname }}", g.Name)
		require.NoError(t, json.Unmarshal([]byte(filled), &predicted))
		actual := registeredNode(t, g, g.Name)
		assert.Equal(t, actual.Argv, predicted.Argv)
		assert.Equal(t, actual.Labels, predicted.Labels)
		assert.ElementsMatch(t, actual.Taints, predicted.Taints)
		assert.Equal(t, actual.ProviderID, predicted.ProviderID)
	})
}

// machine is a Linux guest or a virtual machine.
type machine interface {
	Shell(t testing.TB, script string) lab.Output
}

// registeredNode leaves out the labels that every Node has, and the taints that follow its health.
func registeredNode(t *testing.T, g machine, name string) report.Node {
	commandLine := g.Shell(t, `tr '\0' ' ' </proc/$(pgrep -x kubelet)/cmdline`).OK(t)
	node := report.Node{Argv: strings.Fields(commandLine)[1:]}
	if strings.Contains(commandLine, "--hostname-override") {
		name += "-node"
	}
	lab.Kubectl(t, "wait", "--for=create", "node/"+name, "--timeout=60s").OK(t)
	var object struct {
		Metadata struct{ Labels map[string]string }
		Spec     struct {
			ProviderID string
			Taints     []struct{ Key, Value, Effect string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(lab.Kubectl(t, "get", "node", name, "-o", "json").OK(t)), &object))
	node.ProviderID = object.Spec.ProviderID
	node.Labels = object.Metadata.Labels
	for _, key := range strings.Fields("kubernetes.io/hostname kubernetes.io/os kubernetes.io/arch") {
		delete(node.Labels, key)
		delete(node.Labels, "beta."+key)
	}
	for _, taint := range object.Spec.Taints {
		if taint.Key != "node.kubernetes.io/not-ready" {
			node.Taints = append(node.Taints, strings.TrimSuffix(taint.Key+"="+taint.Value, "=")+":"+taint.Effect)
		}
	}
	return node
}

const windowsTemplate = `files: [{path: "c:/k/azure.json", content: "password: hunter2"}]
postKubeadmCommands: [nssm set kubelet start SERVICE_AUTO_START]
joinConfiguration:
  nodeRegistration:
    name: '{{ ds.meta_data["local_hostname"] }}'
    criSocket: npipe:////./pipe/containerd-containerd
    kubeletExtraArgs:
    - {name: node-labels, value: pool=windows}
    - {name: windows-priorityclass, value: ABOVE_NORMAL_PRIORITY_CLASS}`

func TestWindowsTemplateThroughPacker(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t).Serve(t)
	write(t, g, "/k/kubeadm.exe", testkit.WindowsProgram+"v1.34.3\x00")
	file := filepath.Join(t.TempDir(), "my pool.yaml")
	lab.Put(t, file, workerConfig(windowsTemplate))
	result, out := lab.Packer(t, g, true, lab.Options{"kubeadm_config": []string{file}})
	requireWired(t, result, report.Live)
	require.Len(t, result.Joins, 1)
	join := result.Joins[0]
	assert.Equal(t, file, join.File)
	assert.Equal(t, report.Wired, join.Verdict)
	assert.Equal(t, map[string]string{"pool": "windows"}, join.Labels)
	assert.Subset(t, join.Argv, []string{
		"--windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS",
		`--hostname-override={{ ds.meta_data["local_hostname"] }}`,
	})
	assert.NotContains(t, out.String(), "hunter2")
	assert.NoFileExists(t, g.Path("/k/azure.json"))
}

// Only the live probe can judge this service, so the prediction builds on what that saw.
func TestTemplateOnAPowerShellScript(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	const kubeconfigs = ` --kubeconfig=C:/etc/kubernetes/kubelet.conf ` +
		`--bootstrap-kubeconfig=C:/etc/kubernetes/bootstrap-kubelet.conf @fixed`
	script := strings.Replace(splittingScript, " @fixed", kubeconfigs, 1)
	write(t, g, "/k/StartKubelet.ps1", "$unread = @{ a = 1 }\n"+script)
	write(t, g, "/k/kubeadm.exe", testkit.WindowsProgram+"v1.34.3\x00")
	g.Run(t, nil, `C:\k\nssm.exe`, "install", "kubelet", lab.PowerShell(), "-NoProfile", `C:\k\StartKubelet.ps1`).OK(t)
	write(t, g, "/lab/pool.yaml", workerConfig(windowsTemplate))
	result := requireWired(t, lab.Result(t, g, "verify", `--kubeadm-config=C:\lab\pool.yaml`), report.Live)
	assert.Equal(t, report.Wired, result.Joins[0].Verdict)
	assert.Subset(t, result.Joins[0].Argv, []string{"--node-labels=pool=windows", "--max-pods=30"})
}

func TestTemplatesThroughAnsible(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	requireWired(t, lab.Result(t, g, "install", "--verify-method=static"), report.Static)
	folder := t.TempDir()
	lab.Put(t, folder+"/pools/a.yaml", workerConfig(withArgument("network-plugin", "{{ cni }}")+
		"\nfiles: [{path: /etc/secret, content: hunter2}]"))
	result, _ := lab.Ansible(t, g, false, lab.Options{"kubeadm_config": []string{folder}, "verify_method": "static"})
	assert.Equal(t, folder+"/pools/a.yaml:5", requireFinding(t, result, finding.FlagRejected.Code).Origin().String())

	text := workerConfig(withArgument("network-plugin", "cni"))
	withSecret := "kind: Secret\ndata: {a: b}\n---\n" + text
	result, _ = lab.Ansible(t, g, false, lab.Options{"kubeadm_config": []string{withSecret}, "verify_method": "static"})
	assert.Equal(t, "kubeadm_config[0]:8", requireFinding(t, result, finding.FlagRejected.Code).Origin().String())

	role := "- import_role: {name: kubeletsvc.node.verify}\n  vars: {kubeletsvc_kubeadm_config: " + folder + "}"
	out := lab.Play(t, g.AnsibleVars(), role, "-vvvv", "--diff", "-e", "kubeletsvc_verify_method=static")
	assert.Contains(t, out.Stdout, "will not join as written: workers")
	assert.NotContains(t, out.String(), "hunter2")
}
