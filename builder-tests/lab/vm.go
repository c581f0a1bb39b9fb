package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// VMPatience is how long anything may take under software emulation on a busy machine.
const VMPatience = 10 * time.Minute

// VM is a Debian machine with its own kernel and enforcing SELinux, under QEMU's software emulation. Only a long run
// has it. It keeps a whole core busy, so a test that uses one must not be parallel.
type VM struct {
	// Name is its host name.
	Name string
	dir  string
	port int32
	qemu *exec.Cmd
}

// BaseDisk is a qcow2 image with containerd, kubelet and kubeadm, and no kubelet service.
// Its user builder has sudo, and the password builder.
func BaseDisk() string { return filepath.Join(Dir, "vm/base.qcow2") }

// NewVM boots a throw-away copy of a qcow2 image that comes from BaseDisk.
func NewVM(t testing.TB, disk string) *VM {
	t.Helper()
	Require(t)
	host := 1 + lastHost.Add(1)
	vm := &VM{Name: fmt.Sprint("vm", host), port: 2200 + host}
	vm.dir = filepath.Join(Scratch, vm.Name)
	require.NoError(t, os.MkdirAll(vm.dir, 0o755))
	require.NoError(t, os.MkdirAll(socketDir(), 0o700))
	Run(t, "qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", disk, vm.dir+"/disk.qcow2").OK(t)
	t.Cleanup(func() {
		vm.CutPower()
		require.NoError(t, os.RemoveAll(vm.dir))
	})
	vm.PowerOn(t)
	vm.Shell(t, "sed -i s/vm/"+vm.Name+"/ /etc/hostname /etc/hosts; hostname -F /etc/hostname; sync").OK(t)
	return vm
}

// PowerOn boots the machine. QEMU's user network ends in the lab's namespace, where the control plane is.
func (vm *VM) PowerOn(t testing.TB) {
	t.Helper()
	began := time.Now()
	vm.qemu = Background(t, vm.dir+"/console.log", "qemu-system-x86_64",
		"-accel", "tcg", "-smp", "1", "-m", "2048", "-nodefaults", "-serial", "stdio",
		"-display", "none", "-vga", "std", // GRUB hangs without a graphics card.
		"-drive", "if=virtio,file="+vm.dir+"/disk.qcow2",
		"-nic", fmt.Sprintf("user,model=virtio,hostfwd=tcp:127.0.0.1:%d-:22", vm.port))
	for vm.Shell(t, "systemctl is-active -q multi-user.target").Status != 0 {
		require.Less(t, time.Since(began), VMPatience, "the machine did not boot:\n%s", Get(t, vm.dir+"/console.log"))
		time.Sleep(5 * time.Second)
	}
	t.Logf("%s booted in %s", vm.Name, time.Since(began).Round(time.Second))
}

// CutPower ends the machine at once, so that it loses all that its kernel has not yet written to the disk.
func (vm *VM) CutPower() {
	if vm.qemu != nil {
		_ = vm.qemu.Process.Kill()
		_ = vm.qemu.Wait()
		vm.qemu = nil
	}
}

// Reboot shuts the machine down in good order, and boots it again.
func (vm *VM) Reboot(t testing.TB) {
	t.Helper()
	vm.Shell(t, "systemctl poweroff") // The connection may end before the command does.
	Await(t, VMPatience, "the shutdown", func() bool {
		return strings.Contains(Get(t, vm.dir+"/console.log"), "Power down")
	})
	vm.CutPower()
	vm.PowerOn(t)
}

// Shell runs a script as root, stopping at its first error.
func (vm *VM) Shell(t testing.TB, script string) Output {
	t.Helper()
	return Command{Args: vm.ssh(script)}.Run(t)
}

// ssh shares one connection between commands, because logging in is slow under emulation.
func (vm *VM) ssh(script string) []string {
	return []string{"ssh", "-F", "none", "-i", Key(), "-p", fmt.Sprint(vm.port),
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=error",
		"-o", "BatchMode=yes", "-o", "ConnectTimeout=20",
		"-o", "ControlMaster=auto", "-o", "ControlPersist=yes", "-o", "ControlPath=" + socketDir() + "/" + vm.Name,
		"builder@127.0.0.1", "sudo bash -ec " + quote.Shell(script)}
}

// Put writes a file and its folders.
func (vm *VM) Put(t testing.TB, path, content string) {
	t.Helper()
	script := fmt.Sprintf("mkdir -p %s; cat >%s", quote.Shell(filepath.Dir(path)), quote.Shell(path))
	Command{Args: vm.ssh(script), Stdin: content}.Run(t).OK(t)
}

// PutProgram makes a build of the guest program the machine's kubeletsvc command.
func (vm *VM) PutProgram(t testing.TB, build string) {
	t.Helper()
	vm.Put(t, "/usr/local/sbin/kubeletsvc", Get(t, build))
	vm.Shell(t, "chmod +x /usr/local/sbin/kubeletsvc; sync").OK(t)
}

// Result runs the kubeletsvc command, with arguments as a shell reads them.
func (vm *VM) Result(t testing.TB, args string) report.Result {
	t.Helper()
	return ParseResult(t, vm.Shell(t, "kubeletsvc "+args+" --format=json"))
}

// StartJoin is like Linux.Boot, but it leaves kubeadm running in the background, as the unit join.
func (vm *VM) StartJoin(t testing.TB, spec string) {
	t.Helper()
	Kubectl(t, "version").OK(t)
	for path, content := range joinFiles(t, spec, vm.Name, VMPatience.String()) {
		vm.Put(t, path, content)
	}
	vm.Shell(t, `systemctl start containerd
		systemd-run -q --unit=join --remain-after-exit kubeadm join --config /root/join.yaml`).OK(t)
}

// AwaitLog waits until kubeadm or kubelet has logged some text in this boot. It follows the journal, because asking
// again and again would take the processor from kubelet.
func (vm *VM) AwaitLog(t testing.TB, text string) {
	t.Helper()
	const script = `exec 3< <(exec timeout 8m journalctl --follow --boot --lines=all -o cat -u join -u kubelet 2>&1)
		grep -qF %s <&3
		kill $! || true`
	if vm.Shell(t, fmt.Sprintf(script, quote.Shell(text))).Status != 0 {
		require.Failf(t, "never logged: "+text, "%s", vm.Shell(t, "journalctl --boot --lines=80"))
	}
}

// InstallQEMUPlugin adds Packer's QEMU builder to a home.
func (h Home) InstallQEMUPlugin(t testing.TB) {
	t.Helper()
	plugin := filepath.Join(Dir, "vm_plugin/packer-plugin-qemu")
	h.Run(t, "packer", "plugins", "install", "--path", plugin, "github.com/hashicorp/qemu").OK(t)
}
