//go:build long

package buildertests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// The scenarios share one machine, because a boot is slow. Each begins with no kubelet service, and all but the last
// leave it so.
func TestOnARealMachine(t *testing.T) {
	vm := lab.NewVM(t, lab.BaseDisk())
	vm.PutProgram(t, lab.Build(t, "linux", "cmd/kubeletsvc", "-tags=faultinject"))
	for _, scenario := range []struct {
		name string
		run  func(*testing.T, *lab.VM)
	}{
		{"SELinux", causesNoSELinuxDenial},
		{"power", survivesPowerCuts},
		{"kernel", predictsKernelFaults},
	} {
		if !t.Run(scenario.name, func(t *testing.T) { scenario.run(t, vm) }) {
			return
		}
	}
}

const (
	kubeadmHasJoined = "This node has joined the cluster"
	// kubelet logs "Started kubelet" before it checks the kernel's settings, and this line afterwards.
	kubeletHasStarted = "Starting Kubelet Plugin Manager"
)

// fullInstall writes every kind of file that an install has under systemd.
const fullInstall = "install --extra-args=--max-pods=9 --environment=A=b --kubelet-config='podsPerCore: 8'"

const staticVerify = "verify --verify-method=static"

// listing describes, with their SELinux labels, the files and mounts that we might change.
func listing(t *testing.T, vm *lab.VM) []string {
	const script = `for top in /etc/{systemd/system,default,kubernetes,kubeletsvc} /{run,var/lib}/kubelet*; do
			[ -e $top ] || continue
			find $top -printf '%p %M %u %Z %l\n'
			find $top -type f -exec md5sum {} +
		done | sort
		find /usr/bin -name '*kubelet*' -printf '%p %s %Z\n'
		grep kubelet /proc/mounts || true`
	return strings.Split(vm.Shell(t, script).OK(t), "\n")
}

func denials(t *testing.T, vm *lab.VM) []string {
	log := vm.Shell(t, "journalctl --sync; journalctl -b -o cat _TRANSPORT=audit").OK(t)
	return regexp.MustCompile(`(?m)^.*(avc: +denied|SELINUX_ERR).*$`).FindAllString(log, -1)
}

func causesNoSELinuxDenial(t *testing.T, vm *lab.VM) {
	require.Equal(t, "Enforcing", vm.Shell(t, "getenforce").OK(t))
	// The boot has denials of its own. One more, which we provoke, shows that we would see a new one.
	vm.Shell(t, "cp /bin/true /root/forbidden; ! runcon -r system_r -t sshd_t /root/forbidden").OK(t)
	earlier := denials(t, vm)
	require.Contains(t, strings.Join(earlier, "\n"), "forbidden")
	before := listing(t, vm)

	installed := requireWired(t, vm.Result(t, fullInstall), report.Live)
	assert.Equal(t, report.Accepted, installed.Startup, installed.Text(false))
	const relabel = "restorecon -nvR /etc/{systemd/system,default,kube*} /var/lib/kubeletsvc /usr/bin/kubelet"
	assert.Empty(t, vm.Shell(t, relabel).OK(t), "every file has the label that the policy wants")
	after := listing(t, vm)
	requireWired(t, vm.Result(t, "verify"), report.Live)
	assert.Equal(t, after, listing(t, vm))
	assert.Empty(t, denials(t, vm)[len(earlier):])

	// Only a machine with its own kernel and disk can show that a hook reaches neither.
	vm.Put(t, unitFile+".d/50-hook.conf", "[Service]\nExecStartPre=+/bin/sh -ec 'sysctl -w vm.swappiness=7; "+
		"modprobe dummy; rm -r /etc/kubernetes; test ! -e /dev/vda; ! mknod /tmp/disk b 254 0'\n")
	requireWired(t, vm.Result(t, "verify"), report.Live)
	vm.Put(t, unitFile+".d/50-hook.conf", "[Service]\nExecStartPre=/sbin/modprobe no_such_module\n")
	assert.Equal(t, report.NotWired, vm.Result(t, "verify").Verdict, "a required module that the kernel lacks")
	vm.Shell(t, "rm "+unitFile+".d/50-hook.conf; test ! -e /sys/module/dummy").OK(t)
	assert.Equal(t, "60", vm.Shell(t, "sysctl -n vm.swappiness").OK(t))
	assert.Equal(t, after, listing(t, vm))
	assert.Zero(t, vm.Result(t, "remove").ExitStatus())
	assert.Equal(t, before, listing(t, vm))
	// The policy confines modprobe, which may write to the journal but not to the sandbox's log.
	for _, denial := range denials(t, vm)[len(earlier):] {
		assert.Regexp(t, `\{ append \}.*comm="kmod" path="/dev/shm/kubeletsvc-probe.log"`, denial)
	}
}

// cutPowerWhen kills a run at later and later steps, until a condition holds. Then it cuts the power, and boots again.
// Before each attempt, reset undoes the last one.
func cutPowerWhen(t *testing.T, vm *lab.VM, reset, run, condition string) {
	for step := 5; vm.Shell(t, condition).Status != 0; step += 5 {
		script := fmt.Sprintf("kubeletsvc %s; sync; KUBELETSVC_FAULT=kill:%d kubeletsvc %s", reset, step, run)
		out := vm.Shell(t, script)
		require.Contains(t, out.Stderr, "injected fault", "the run ended before: %s\n%s", condition, out)
	}
	vm.CutPower()
	vm.PowerOn(t)
}

func survivesPowerCuts(t *testing.T, vm *lab.VM) {
	const staticInstall = fullInstall + " --verify-method=static"
	original := listing(t, vm)

	cutPowerWhen(t, vm, "remove", staticInstall, "test -e "+unitFile+".d/10-kubeadm.conf")
	require.NotEqual(t, original, listing(t, vm), "half an install has reached the disk")
	requireFinding(t, vm.Result(t, staticVerify), finding.RunInterrupted.Code)
	assert.Equal(t, original, listing(t, vm), "after a cut during an install")

	// An install that has reported success must last, even if the machine is never shut down.
	requireWired(t, vm.Result(t, staticInstall), report.Static)
	vm.CutPower()
	vm.PowerOn(t)
	next := vm.Result(t, staticInstall)
	require.False(t, next.Changed, "after a cut just after an install\n%s", next.Text(false))

	vm.Put(t, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
	// Under emulation a failing kubelet runs for seconds each time, and a probe is not made beside one that runs.
	vm.Put(t, unitFile+".d/50-hook.conf", "[Service]\nExecStartPre=/bin/sh -c 'rm "+flagsFile+"; sync; sleep 300'\n")
	vm.Shell(t, "systemctl stop kubelet; sync").OK(t)
	installed := listing(t, vm)
	vm.Shell(t, "systemd-run kubeletsvc verify --verify-method=live; until pgrep -fx 'sleep 300'; do sleep 1; done").OK(t)
	vm.Shell(t, "mv "+unitFile+".d/50-hook.conf /root; sync").OK(t)
	vm.CutPower()
	vm.PowerOn(t)
	vm.Shell(t, "mv /root/50-hook.conf "+unitFile+".d").OK(t)
	assert.Equal(t, installed, listing(t, vm), "after a cut during a probe")
	vm.Shell(t, "rm "+unitFile+".d/50-hook.conf").OK(t)

	assert.Zero(t, vm.Result(t, "remove").ExitStatus())
	vm.Shell(t, "rm -r /var/lib/kubelet").OK(t)
	assert.Equal(t, original, listing(t, vm))
}

func predictsKernelFaults(t *testing.T, vm *lab.VM) {
	verify := func() report.Result { return vm.Result(t, staticVerify) }
	// requireRefusal checks that the real kubelet stops with a complaint, and that we say so.
	requireRefusal := func(code finding.Code, complaint string) report.Result {
		vm.AwaitLog(t, complaint)
		result := verify()
		require.Equal(t, finding.Error, requireFinding(t, result, code).Severity, result.Text(false))
		require.Equal(t, report.Refused, result.Startup)
		return result
	}
	// kubelet has not got this far in the same boot before, so the line is a new one.
	requireHealth := func() {
		vm.AwaitLog(t, kubeletHasStarted)
		result := requireWired(t, vm.Result(t, "verify"), report.Running)
		require.Empty(t, result.Findings, result.Text(false))
	}

	strict := withPatch("kubeletconfiguration.yaml", "{protectKernelDefaults: true, failSwapOn: true, failCgroupV1: true}")
	vm.Put(t, "/root/workers.yaml", workerConfig(strict))
	require.Empty(t, vm.Result(t, "install --verify-method=static").Findings)
	requireFinding(t, vm.Result(t, staticVerify+" --kubeadm-config=/root/workers.yaml"), finding.KernelSetting.Code)
	vm.StartJoin(t, strict)
	var advice []string
	for _, each := range requireRefusal(finding.KernelSetting.Code, "invalid kernel flag").Findings {
		if each.Code == finding.KernelSetting.Code {
			advice = append(advice, regexp.MustCompile(`\S+ = \d+`).FindString(each.Fix))
		}
	}
	vm.Put(t, "/etc/sysctl.d/kubelet.conf", strings.Join(advice, "\n")+"\n")
	vm.Shell(t, "sysctl --system").OK(t)
	vm.AwaitLog(t, kubeadmHasJoined)
	requireHealth()

	vm.Shell(t, `fallocate -l 16M /swap; chmod 600 /swap; mkswap /swap; chcon -t swapfile_t /swap
		echo '/swap none swap sw 0 0' >>/etc/fstab
		sed -i 's/^GRUB_CMDLINE_LINUX="/&systemd.unified_cgroup_hierarchy=0 /' /etc/default/grub
		update-grub`).OK(t)
	predicted := verify()
	assert.Equal(t, "/etc/fstab", requireFinding(t, predicted, finding.SwapOn.Code).File)
	assert.Equal(t, "/etc/default/grub", requireFinding(t, predicted, finding.CgroupV1.Code).File)
	vm.Reboot(t)
	requireRefusal(finding.CgroupV1.Code, "cgroup v1")

	// This is the advice for those who must stay on cgroup v1. It lets kubelet go on to its check of swap.
	vm.Shell(t, "sed -i '/^failCgroupV1/s/true/false/' "+configFile).OK(t)
	requireRefusal(finding.SwapOn.Code, "running with swap on")
	vm.Shell(t, "swapoff -a; sed -i /swap/d /etc/fstab").OK(t)
	requireHealth()

	vm.Shell(t, "sed -i 's/systemd.unified_cgroup_hierarchy=0 //' /etc/default/grub; update-grub").OK(t)
	vm.Shell(t, "sed -i '/^failCgroupV1/s/false/true/' "+configFile).OK(t)
	vm.Reboot(t)
	requireHealth()
}
