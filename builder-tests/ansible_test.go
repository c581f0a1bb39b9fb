package buildertests

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func TestAnsibleDocListsEveryOption(t *testing.T) {
	t.Parallel()
	operations := map[string]spec.Operation{"kubelet_service": spec.Install, "kubelet_verify": spec.Verify}
	for module, operation := range operations {
		var docs map[string]struct {
			Doc struct {
				Options map[string]struct{ Choices []string }
			}
		}
		printed := lab.Installed(t).Run(t, "ansible-doc", "--json", "kubeletsvc.node."+module).OK(t)
		require.NoError(t, json.Unmarshal([]byte(printed), &docs))
		documented := docs["kubeletsvc.node."+module].Doc.Options
		delete(documented, "state")
		delete(documented, "guest_binary")
		options := new(spec.Spec).Options(operation, registry.Names())
		assert.Len(t, documented, len(options))
		for _, option := range options {
			assert.Contains(t, documented, option.Name)
			assert.Equal(t, option.Choices, documented[option.Name].Choices, option.Name)
		}
	}
	assert.NotContains(t, lab.Installed(t).Run(t, "ansible-doc", "-l", "kubeletsvc.node").String(), "WARNING")
}

func TestVerifyRoleTakesEveryOption(t *testing.T) {
	tasks := lab.Get(t, lab.Repo("ansible-module/collection/roles/kubelet/tasks/verify.yml"))
	declared := lab.Get(t, lab.Repo("ansible-module/collection/roles/verify/meta/argument_specs.yml"))
	for _, option := range new(spec.Spec).Options(spec.Verify, registry.Names()) {
		assert.Contains(t, tasks, option.Name+`: "{{ kubeletsvc_`+option.Name+` }}"`)
		assert.Contains(t, declared, "kubeletsvc_"+option.Name+":")
	}
}

func TestModuleProtocol(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	const task = "- kubeletsvc.node.kubelet_service: {extra_args: --max-pods=50, environment: {HTTPS_PROXY: hunter2}}\n"
	before := g.Listing(t)

	checked := lab.Play(t, g.AnsibleVars(), task, "--check", "--diff", "-v").OK(t)
	assert.Contains(t, checked, "+KUBELET_EXTRA_ARGS=--max-pods=50")
	assert.Contains(t, checked, "+HTTPS_PROXY=(hidden)")
	assert.NotContains(t, checked, "hunter2")
	assert.Contains(t, checked, "changed=1")
	assert.Equal(t, before, g.Listing(t))
	assert.NotContains(t, g.Shell(t, "journalctl -u kubelet").OK(t), "kubelet", "check mode starts nothing")

	misspelt := lab.Play(t, g.AnsibleVars(), "- kubeletsvc.node.kubelet_service: {extra_arg: --v=2}")
	assert.NotZero(t, misspelt.Status)
	assert.Contains(t, misspelt.String(), "did you mean extra_args?")

	quietTask := `- kubeletsvc.node.kubelet_service:
    extra_args: --provider-id=hunter2
    guest_binary: ` + lab.Repo("bin/kubeletsvc") + `
  no_log: true`
	quiet := lab.Play(t, g.AnsibleVars(), quietTask, "--diff", "-v")
	assert.Contains(t, quiet.OK(t), "changed=1")
	assert.NotContains(t, quiet.String(), "hunter2")

	removed := lab.Play(t, g.AnsibleVars(), "- kubeletsvc.node.kubelet_service: state=absent").OK(t)
	assert.Contains(t, removed, "changed=1")
	assert.Equal(t, before, g.Listing(t))
	assert.Empty(t, g.Shell(t, "ls /home/builder/.ansible/tmp").OK(t))
}

func TestPlaybooksOnOldAndNewAnsible(t *testing.T) {
	forEach(t, sample([]string{"old", "new"}, "old"), func(t *testing.T, age string) {
		linux := lab.NewLinux(t, "systemd")
		windows := lab.NewWindows(t).Serve(t)
		program := []string{"ansible-playbook"}
		if age == "old" {
			program = lab.OldAnsible("ansible-playbook")
			assert.Contains(t, lab.Installed(t).Run(t, append(program, "--version")...).OK(t), "core 2.14")
		}
		play := func(g lab.Guest, args ...string) string {
			t.Helper()
			inventory := []string{"-i", lab.Inventory(t, g.AnsibleVars())}
			return lab.Installed(t).Run(t, slices.Concat(program, inventory, args)...).OK(t)
		}

		play(linux, lab.Repo("examples/ansible/playbook.yml"), "-e", "max_pods=50 log_max_files=3 start_at_boot=no")
		assert.Contains(t, lab.Get(t, linux.Path("/etc/kubernetes/kubelet.conf.d/50-kubeletsvc.conf")), "maxPods: 50\n")
		assert.Equal(t, "disabled\n", linux.Shell(t, "systemctl is-enabled kubelet").Stdout)
		lab.Result(t, linux, "remove")

		flatcar := append(recipeArgs(t, "linux", recipe("linux")),
			"-e", "sysusr_prefix=/opt systemd_prefix=/etc/systemd runtime=containerd windows_service_manager=nssm",
			"-e", "kubelet_extra_args='--max-pods=40 --v=2'",
			"-e", "http_proxy=http://proxy https_proxy= kubeletsvc_use_proxy=true")
		first := play(linux, flatcar...)
		assert.Contains(t, first, "changed=1")
		assert.Contains(t, first, verifyTask)
		assert.Contains(t, play(linux, flatcar...), "changed=0")
		assert.Equal(t, "KUBELET_EXTRA_ARGS=--max-pods=40 --v=2\n", lab.Get(t, linux.Path("/etc/default/kubelet")))
		assert.Equal(t, "HTTP_PROXY=\"http://proxy\"\n", lab.Get(t, linux.Path("/etc/kubeletsvc/kubelet.env")))

		play(windows, append(recipeArgs(t, "windows", recipe("windows"), recipe("options")),
			"-e", `windows_service_manager=nssm kubernetes_install_path=c:\k runtime=containerd`)...)
		assert.Contains(t, windows.Ctl(t, "describe").OK(t), `BinPath:"c:\k\nssm.exe"`)
		assert.Contains(t, lab.Get(t, windows.Path("/k/kubeletsvc.json")), "--max-pods=50")
	})
}

func TestAnsibleShowsAShortSummary(t *testing.T) {
	forEach(t, sample([]string{"old", "new"}, "old"), func(t *testing.T, age string) {
		folder := t.TempDir()
		const tasks = `- hosts: localhost
  gather_facts: false
  vars: {kubeletsvc_root: "{{ examples }}/images/sound"}
  tasks:
    - import_role: {name: kubeletsvc.node.verify}
      vars: {kubeletsvc_kubeadm_config: "{{ examples }}/demo/workers-repaired.yaml"}
    - kubeletsvc.node.kubelet_verify: {root: "{{ examples }}/images/old-flag", report_file: out/module.xml}
      ignore_errors: true
    - import_role: {name: kubeletsvc.node.verify}
      vars: {kubeletsvc_kubeadm_config: "{{ examples }}/demo/workers.yaml", kubeletsvc_report_file: out/role.json}
`
		lab.Put(t, folder+"/play.yml", tasks)
		program := []string{"ansible-playbook"}
		if age == "old" {
			program = lab.OldAnsible("ansible-playbook")
		}
		args := slices.Concat(program, []string{"play.yml", "-e", "examples=" + lab.Repo("examples")})
		out := lab.Command{Args: args, Env: lab.Installed(t).Env(), Dir: folder}.Run(t)
		assert.Equal(t, 2, out.Status, "%s", out)
		assert.Regexp(t, "localhost: wired: .*\nPools:\n  workers  no known fault  labels: pool=gpu  taints: ", out.Stdout)
		assert.Contains(t, out.Stdout, "1 | KUBELET_EXTRA_ARGS=--container-runtime=remote")
		_, rolesFailure, _ := strings.Cut(out.Stdout, "...ignoring")
		assert.Contains(t, rolesFailure, "15 | network-plugin: cni")
		assert.NotContains(t, rolesFailure, "argv")
		assert.NotRegexp(t, ".{1000}", out.Stdout, "no line is too long to read")
		assert.Contains(t, lab.Get(t, folder+"/out/module.xml"), "flag-rejected")
		assert.Contains(t, lab.Get(t, folder+"/out/role.json"), `"code": "flag-rejected"`)
	})
}
