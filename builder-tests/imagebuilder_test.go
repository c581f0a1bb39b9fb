package buildertests

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const (
	// sizingDropIn is where image-builder's hook writes the reservation that suits the machine it runs on.
	sizingDropIn     = "/var/lib/kubelet/kubelet.conf.d/kubelet-resource-sizing.conf"
	reservationPatch = "systemReserved: {cpu: 123m, memory: 321Mi}\n"
)

var patchedReservation = map[string]any{"cpu": "123m", "memory": "321Mi"}

func TestImageBuilderPassesOnOnlyTheseVariables(t *testing.T) {
	t.Parallel()
	builder := lab.NewImageBuilder(t)
	for system, file := range map[string]string{
		"linux":   "packer/config/ansible-args.json",
		"windows": "packer/config/windows/ansible-args-windows.json",
	} {
		passed := readVarFile(t, builder.Path(file))["ansible_common_vars"]
		for _, name := range roleLists["linux"] {
			isPassed := strings.Contains(passed, "{{user `"+name+"`}}")
			assert.Equal(t, slices.Contains(roleLists[system], name), isPassed, "%s on %s", name, system)
		}
		assert.NotContains(t, passed, "kubelet_extra_args", "the manual says that it needs ansible_user_vars")
	}
}

// kubeadm is the first to start kubelet here, so a reservation left by the build would override the patch.
// The kubelet_config of options.json also creates the --config-dir, which the hook does not when it sees a patch.
func TestImageBuilderLinuxNodeJoinsWithItsPatch(t *testing.T) {
	t.Parallel()
	g := buildLinuxImage(t, recipe("linux"), recipe("options"))
	g.Shell(t, "hostname "+g.Name).OK(t)

	node := g.JoinWithPatch(t, reservationPatch)
	assert.Subset(t, node.Taints, []string{uninitialized, "lab"})
	assert.Subset(t, g.Configz(t), map[string]any{
		"systemReserved": patchedReservation,
		"maxPods":        50.0,
		"podsPerCore":    40.0,
	})
	requireWired(t, lab.Result(t, g, "verify", "--require-flags=--cloud-provider=external"), report.Running)
}

// At boot kubelet starts before kubeadm has written the patch, so image-builder's hook sizes the node by itself.
// This holds the manual's advice on that to the real hook.
func TestImageBuilderLinuxNodeJoinsAfterABoot(t *testing.T) {
	t.Parallel()
	g := buildLinuxImage(t, recipe("linux"))
	// The sysprep role removed the host keys, and cloud-init does not run in the lab. It also removed the machine ID.
	// Without one, systemd would enable every installed unit, and wait for a network that the lab does not have.
	g.Shell(t, "ssh-keygen -A; rm -f /etc/machine-id; systemd-machine-id-setup").OK(t)
	g.Reboot(t)
	lab.Await(t, time.Minute, "the sizing hook", func() bool {
		return g.Shell(t, "grep -q systemReserved "+sizingDropIn).Status == 0
	})
	var sized struct{ SystemReserved map[string]any }
	require.NoError(t, json.Unmarshal([]byte(lab.Get(t, g.Path(sizingDropIn))), &sized))

	node := g.JoinWithPatch(t, reservationPatch)
	assert.Subset(t, node.Taints, []string{uninitialized, "lab"})
	assert.Equal(t, sized.SystemReserved, g.Configz(t)["systemReserved"])

	g.Shell(t, "rm "+sizingDropIn+"; systemctl restart kubelet").OK(t)
	assert.Equal(t, patchedReservation, g.Configz(t)["systemReserved"])
}

// buildLinuxImage runs node.yml from image-builder's QEMU template on a new guest, with automatic resource sizing.
func buildLinuxImage(t *testing.T, recipes ...string) *lab.Linux {
	t.Helper()
	builder := lab.NewImageBuilder(t)
	// The node role installs packages, loads modules, sets sysctls and turns swap off. The kernel is this machine's.
	builder.ReplaceRole(t, "ansible/roles/node", "[]")
	// The containerd role downloads containerd and runc. The guest has Debian's, so only its last steps remain.
	builder.ReplaceRole(t, "ansible/roles/containerd", `
- ansible.builtin.systemd: {name: containerd, enabled: true, state: started}
- ansible.builtin.file: {src: /usr/local/bin/crictl, dest: /usr/bin/crictl, state: link, force: true, follow: false}`)
	g := lab.NewLinux(t, "systemd_cloud")
	g.Shell(t, "rm /usr/bin/kubelet /usr/bin/kubeadm").OK(t)
	downloads := serveDownloads(t)

	printed := builder.Build(t, lab.ImageBuild{
		Template: "packer/qemu/packer.json.tmpl",
		Playbook: "ansible/node.yml",
		VarFiles: slices.Concat(
			builder.VarFiles(t, "COMMON_NODE_VAR_FILES"), []string{"packer/qemu/qemu-ubuntu-2404.json"}, recipes),
		Variables: map[string]string{
			"kubernetes_enable_automatic_resource_sizing": "true",
			"kubernetes_semver":                           lab.KubeVersion,
			"kubernetes_source_type":                      "http",
			"kubernetes_http_source":                      downloads,
			"kubernetes_cni_source_type":                  "http",
			"kubernetes_cni_http_source":                  downloads,
			"kubernetes_cni_semver":                       "v0",
		},
		Connection: map[string]any{"ssh_host": g.Address, "ssh_username": g.User, "ssh_private_key_file": lab.Key()},
		User:       g.User,
		// The lab has no container images to serve, and a worker needs none to join.
		AnsibleArgs: []string{"-e", "crictl_url=" + downloads + "/crictl.tgz", "-e", `{"kubernetes_imgs": []}`},
	}).OK(t)

	assert.Regexp(t, `(?s)TASK \[kubernetes : .*\Q`+installTask+`\E.*TASK \[sysprep : .*\Q`+verifyTask+`\E`, printed)
	_, afterVerify, _ := strings.Cut(printed, verifyTask)
	assert.NotContains(t, afterVerify, "[WARNING]", "a stock image has no findings")
	require.FileExists(t, g.Path("/usr/lib/systemd/system/kubelet.service.d/11-resource-sizing.conf"))
	assert.Empty(t, g.Shell(t, "grep -rls systemReserved /var/lib/kubelet /etc/kubernetes").Stdout,
		"the build machine's reservation must not stay in the image")
	assert.Equal(t, "enabled\n", g.Shell(t, "systemctl is-enabled kubelet").Stdout)
	assert.Equal(t, "inactive\n", g.Shell(t, "systemctl is-active kubelet").Stdout)
	return g
}

// serveDownloads serves what the kubernetes role downloads, and returns the address. kubelet, kubeadm and kubectl are
// real. A join uses neither crictl nor the CNI plugins, so those archives hold a script that does nothing.
func serveDownloads(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	lab.Put(t, dir+"/crictl", "#!/bin/sh\n")
	const script = `mkdir -p v0 "$version/bin/linux/amd64"
		ln -s "$kube"/{kubelet,kubeadm,kubectl} "$version/bin/linux/amd64"
		tar -czf crictl.tgz crictl
		cp crictl loopback
		tar -czf v0/cni-plugins-linux-amd64-v0.tgz loopback
		for file in crictl.tgz v0/* "$version"/bin/linux/amd64/*; do
			sha256sum "$file" | cut -d' ' -f1 >"$file.sha256"
		done`
	env := []string{"version=" + lab.KubeVersion, "kube=" + lab.KubeBin()}
	lab.Command{Args: []string{"bash", "-ec", script}, Dir: dir, Env: env}.Run(t).OK(t)

	listener, err := net.Listen("tcp", lab.Gateway+":0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = http.Serve(listener, http.FileServer(http.Dir(dir))) }()
	return fmt.Sprint("http://", listener.Addr())
}

// newWindowsImageBuilder has each of image-builder's own Windows roles only say that it was reached, because they need
// the internet and real Windows.
func newWindowsImageBuilder(t *testing.T) lab.ImageBuilder {
	t.Helper()
	builder := lab.NewImageBuilder(t)
	roles, err := os.ReadDir(builder.Path("ansible/windows/roles"))
	require.NoError(t, err)
	for _, role := range roles {
		builder.ReplaceRole(t, "ansible/windows/roles/"+role.Name(), "- {name: Stand in, ansible.builtin.debug: }")
	}
	return builder
}

// windowsImageBuild is the Ansible step of one of the Windows templates, still without its var files.
func windowsImageBuild(g *lab.Windows, template string) lab.ImageBuild {
	return lab.ImageBuild{
		Template: template,
		Playbook: "ansible/windows/node_windows.yml",
		Connection: map[string]any{
			"communicator":   "winrm",
			"winrm_host":     "127.0.0.1",
			"winrm_port":     g.Port,
			"winrm_username": lab.WindowsUser,
			"winrm_password": lab.WindowsPassword,
		},
		User:        lab.WindowsUser,
		AnsibleArgs: []string{"-e", "ansible_winrm_scheme=http"},
		// Gathering facts needs Windows PowerShell.
		Env: []string{"ANSIBLE_GATHERING=explicit"},
	}
}

func TestImageBuilderWindowsReachesOurRole(t *testing.T) {
	t.Parallel()
	builder := newWindowsImageBuilder(t)
	const lastOwnRole = "TASK [debug : Stand in]"
	g := lab.NewWindows(t).Serve(t)
	build := func(t *testing.T, template string, variables map[string]string, recipes ...string) string {
		t.Helper()
		step := windowsImageBuild(g, template)
		step.VarFiles = append(builder.VarFiles(t, "COMMON_WINDOWS_VAR_FILES"), recipes...)
		step.Variables = variables
		return builder.Build(t, step).OK(t)
	}
	const azure = "packer/azure/packer-windows.json"

	t.Run("the Linux way of naming a role does nothing", func(t *testing.T) {
		before := g.Listing(t)
		printed := build(t, azure, nil, linuxStyleRecipe(t))
		assert.Contains(t, printed, lastOwnRole)
		assert.NotContains(t, printed, installTask)
		assert.Equal(t, before, g.Listing(t))
	})

	templates, err := filepath.Glob(builder.Path("packer/*/packer-windows.json"))
	require.NoError(t, err)
	require.Contains(t, templates, builder.Path(azure))
	for _, template := range templates {
		provider := filepath.Base(filepath.Dir(template))
		t.Run(provider, func(t *testing.T) {
			printed := build(t, "packer/"+provider+"/packer-windows.json", nil, recipe("windows"), recipe("options"))
			assert.Regexp(t, `(?s)\Q`+lastOwnRole+`\E.*\Q`+installTask+`\E`, printed)
			result := requireWired(t, lab.Result(t, g, "verify", "--verify-method=static",
				"--expected-config={maxPods: 50, podsPerCore: 40}"), report.Static)
			assert.Equal(t, "windows_service", result.ServiceManager)
			assert.Subset(t, result.Argv, []string{"--max-pods=50", "--v=2"})
			assert.True(t, lab.Result(t, g, "remove").Changed)
		})
	}

	t.Run("windows_service_manager chooses nssm", func(t *testing.T) {
		build(t, azure, map[string]string{"windows_service_manager": "nssm"}, recipe("windows"))
		assert.Equal(t, "nssm", requireWired(t, lab.Result(t, g, "verify"), report.Live).ServiceManager)
	})
}
