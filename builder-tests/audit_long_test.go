//go:build long

package buildertests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/fleet"
)

// auditor runs the playbook audit over some hosts, in a folder of its own.
type auditor struct {
	home    lab.Home
	program []string
	folder  string
}

func newAuditor(t *testing.T, age string, hosts map[string]any) auditor {
	a := auditor{home: lab.Installed(t), program: []string{"ansible-playbook"}, folder: t.TempDir()}
	if age == "old" {
		a.program = lab.OldAnsible("ansible-playbook")
	}
	inventory, err := json.Marshal(map[string]any{"all": map[string]any{"hosts": hosts}})
	require.NoError(t, err)
	lab.Put(t, filepath.Join(a.folder, "inventory.json"), string(inventory))
	return a
}

func (a auditor) run(t *testing.T, args ...string) lab.Output {
	command := slices.Concat(a.program, []string{"-i", "inventory.json", "kubeletsvc.node.audit"}, args)
	return lab.Command{Args: command, Env: a.home.Env(), Dir: a.folder}.Run(t)
}

// kept sums up the results that the playbook has kept.
func (a auditor) kept() fleet.Summary {
	return fleet.Summarise(fleet.Read([]string{filepath.Join(a.folder, "kubeletsvc-audit")}))
}

func TestAuditOfLinuxAndWindowsGuests(t *testing.T) {
	t.Parallel()
	healthy := lab.NewLinux(t, "systemd")
	// Ansible must not take this path for a template.
	install(t, healthy, "--extra-args=--max-pods=50")
	write(t, healthy, "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--max-pods=50 --root-dir=/var/{{7*7}}\n")

	// An ordinary verify would probe this guest, and would first undo the journal by deleting the unit.
	broken := lab.NewLinux(t, "systemd")
	write(t, broken, unitFile, unwiredUnit)
	write(t, broken, "/var/lib/kubeletsvc/journal.json",
		`{"version":2,"undo":[{"kind":"file","state":{"path":"`+unitFile+`","absent":true}}]}`)

	stale := lab.NewWindows(t).Serve(t)
	install(t, stale)
	kubeadm(t, stale, "spawn", "--v=2")
	awaitStart(t, stale, 1)
	write(t, stale, configFile, "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n")

	unreachable := healthy.AnsibleVars()
	unreachable["ansible_host"] = "10.77.0.254" // No guest has this address on the lab's own network.
	noProgram := healthy.AnsibleVars()
	noProgram["kubeletsvc_guest_binary"] = "/no/such/program"
	hosts := map[string]any{
		"away":       unreachable,
		"broken":     broken.AnsibleVars(),
		"healthy":    healthy.AnsibleVars(),
		"no-program": noProgram,
		"windows":    stale.AnsibleVars(),
	}
	listings := func() [][]string { return [][]string{healthy.Listing(t), broken.Listing(t), stale.Listing(t)} }
	before := listings()

	for _, age := range []string{"new", "old"} {
		a := newAuditor(t, age, hosts)
		out := a.run(t)
		assert.Equal(t, 2, out.Status, age)
		assert.Contains(t, out.Stdout, "incomplete: 2 of 5 passed, 1 failed, 2 could not be checked. The results are in")
		assert.Contains(t, out.Stdout, "/var/{{7*7}} on healthy")
		for host, failed := range map[string]int{"away": 1, "broken": 1, "healthy": 0, "no-program": 1, "windows": 0} {
			assert.Regexp(t, fmt.Sprintf(`(?m)^%s +: .* failed=%d `, host, failed), out.Stdout, "the recap")
		}
		summary := a.kept()
		require.Equal(t, map[string][]string{
			"not_checked": {"away", "no-program"}, "not_wired": {"broken"}, "restart_required": {"windows"},
			"passed": {"healthy", "windows"}, "will_not_start": {}, "other_failure": {}, "unknown": {},
		}, summary.States, "%s Ansible: %s", age, out)
		assert.Contains(t, summary.Hosts[0].Error, "unreachable: ")
		assert.Contains(t, summary.Hosts[3].Error, "/no/such/program")
		assert.Contains(t, out.Stdout, fmt.Sprint("error ", finding.RunInterrupted.Code, " (1)"))
		assert.Contains(t, lab.Get(t, a.folder+"/kubeletsvc-audit/summary.md"), "| Not wired | 1 | broken |")

		// The results of the other hosts are still in the folder, and must not count.
		limited := a.run(t, "--limit=healthy", "-e", "kubeletsvc_verify_method=live").OK(t)
		assert.Contains(t, limited, "passed: 1 of 1 passed")
	}

	passive := lab.Result(t, broken, "verify", "--verify-method=passive")
	assert.Equal(t, report.Static, passive.Method)
	assert.Equal(t, finding.Error, requireFinding(t, passive, finding.RunInterrupted.Code).Severity)
	assert.Equal(t, report.Static, lab.Result(t, healthy, "verify", "--verify-method=passive").Method)
	assert.Equal(t, before, listings())
}

func TestAuditFindsAJoinedNodeWhoseKubeletIsDown(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	install(t, g)
	write(t, g, "/etc/kubernetes/kubelet.conf", "apiVersion: v1\nkind: Config\n")
	out := newAuditor(t, "new", map[string]any{"node": g.AnsibleVars()}).run(t)
	assert.Equal(t, 2, out.Status)
	assert.Contains(t, out.Stdout, "error kubelet-down (1)")
}

func TestAnAuditOfNobodyFails(t *testing.T) {
	t.Parallel()
	closedPort := map[string]any{"ansible_host": "127.0.0.1", "ansible_port": 1}
	twoHosts := map[string]any{"a": closedPort, "b": closedPort}
	for _, age := range []string{"new", "old"} {
		for _, c := range []struct {
			hosts map[string]any
			args  []string
		}{
			{twoHosts, []string{"--extra-vars=kubeletsvc_audit_hosts=nobody"}},
			{twoHosts, []string{"--extra-vars=kubeletsvc_audit_hosts=a", "--limit=b"}},
			{map[string]any{}, nil},
			{map[string]any{}, []string{"--limit=a"}},
		} {
			out := newAuditor(t, age, c.hosts).run(t, c.args...)
			assert.NotZero(t, out.Status, "%s Ansible with %v", age, c)
			assert.Contains(t, out.String(), "There is no host to audit")
			assert.NotContains(t, out.Stdout, "Verify that")
		}
	}
}

func TestAuditSaysUpFrontWhatIsMissing(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, "new", map[string]any{"node": map[string]any{"ansible_host": "127.0.0.1", "ansible_port": 1}})
	refuses := func(want string, args ...string) {
		out := a.run(t, args...)
		assert.NotZero(t, out.Status, want)
		assert.Contains(t, out.Stdout, want)
		assert.NotContains(t, out.Stdout, "Verify that")
	}
	refuses("Set kubeletsvc_audit_folder to another", "-e", "kubeletsvc_audit_folder=inventory.json/results")

	collections := string(a.home) + "/collections"
	a.home = lab.Home(t.TempDir())
	lab.Run(t, "cp", "-R", collections, string(a.home)).OK(t)
	programs := "/collections/ansible_collections/kubeletsvc/node/plugins/binaries/controller"
	require.NoError(t, os.RemoveAll(string(a.home)+programs))
	refuses("has no kubeletsvc for this controller (linux_amd64)")
}
