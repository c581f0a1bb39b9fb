package lab

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Linux is a Debian guest with its real init as PID 1, on a throw-away overlay.
type Linux struct {
	Name, Address, Init string
	// User is who Packer and Ansible log in as.
	User    string
	dir     string
	initPID string
	cmd     *exec.Cmd
}

var lastHost atomic.Int32

// NewLinux boots a "systemd" or "openrc" guest with the real kubelet and kubeadm in /usr/bin.
// A long run also has "systemd247", "systemd257" and "openrc_busybox", and a run with an image-builder checkout has
// "systemd_cloud".
func NewLinux(t testing.TB, init string) *Linux {
	t.Helper()
	Require(t)
	host := 1 + lastHost.Add(1)
	g := &Linux{Name: fmt.Sprint("node", host), Address: fmt.Sprint("10.77.0.", host), Init: init, User: "builder"}
	g.dir = filepath.Join(Scratch, g.Name)
	const prepare = `mkdir -p "$dir"/{programs/usr/bin,upper,work,root}
		ln "$kube"/{kubelet,kubeadm} "$dir/programs/usr/bin"
		mkdir -p "$dir/upper/etc/containerd"
		sed 's/SystemdCgroup = false/SystemdCgroup = true/' "$image/etc/containerd/config.toml" \
			>"$dir/upper/etc/containerd/config.toml"
		ip netns add $name
		ip link add $name type veth peer name eth0 netns $name
		ip link set $name master br0 up
		ip -n $name addr add $address/24 dev eth0
		ip -n $name link set eth0 up
		ip -n $name link set lo up`
	env := []string{"dir=" + g.dir, "name=" + g.Name, "address=" + g.Address, "kube=" + KubeBin()}
	env = append(env, "image="+filepath.Join(Dir, "rootfs", init))
	Command{Args: []string{"bash", "-ec", prepare}, Env: env}.Run(t).OK(t)
	t.Cleanup(func() {
		g.powerOff()
		Run(t, "ip", "netns", "del", g.Name)
		require.NoError(t, os.RemoveAll(g.dir))
	})
	g.boot(t)
	Put(t, g.Path(Program), Get(t, Repo("bin/kubeletsvc")))
	return g
}

// KubeBin holds the real Kubernetes programs. Guests see it as /tools.
func KubeBin() string { return filepath.Join(Dir, "kube/bin") }

func (g *Linux) hasSystemd() bool { return strings.HasPrefix(g.Init, "systemd") }

func (g *Linux) boot(t testing.TB) {
	t.Helper()
	cgroup := filepath.Join(cgroupDir(), g.Name)
	require.NoError(t, os.MkdirAll(cgroup, 0o755))
	image := filepath.Join(Dir, "rootfs", g.Init)
	g.cmd = Background(t, g.dir+"/console.log",
		"bash", "-ec", `echo $$ > "$0/cgroup.procs"; exec "$@"`, cgroup,
		"setsid", "nsenter", "--net=/run/netns/"+g.Name,
		"unshare", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child",
		"bash", Repo("builder-tests/lab/boot.sh"), g.Name, g.Address, image, g.dir, KubeBin())
	Await(t, time.Minute, "sshd in "+g.Name, func() bool {
		connection, err := net.DialTimeout("tcp", g.Address+":22", 200*time.Millisecond)
		return err == nil && connection.Close() == nil
	})
	g.initPID = strings.TrimSpace(Get(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", g.cmd.Process.Pid)))
	Await(t, time.Minute, "the end of the boot", func() bool {
		if g.hasSystemd() {
			return g.Shell(t, "systemctl is-active -q multi-user.target").Status == 0
		}
		const hasBooted = "test -e /run/openrc/started/ssh -a ! -e /run/openrc/rc.starting -a ! -e /run/nologin"
		return g.Shell(t, hasBooted).Status == 0
	})
}

func (g *Linux) powerOff() {
	if g.cmd != nil {
		_ = g.cmd.Process.Kill()
		_ = g.cmd.Wait()
		removeCgroup(filepath.Join(cgroupDir(), g.Name))
	}
}

// Reboot cuts the power and boots again.
func (g *Linux) Reboot(t testing.TB) {
	t.Helper()
	g.powerOff()
	g.boot(t)
}

func cgroupDir() string {
	mount, _ := exec.Command("findmnt", "-n", "-f", "-t", "cgroup2", "-o", "TARGET").Output()
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(string(own), "0::")
	return filepath.Join(strings.TrimSpace(string(mount)), strings.TrimSpace(path), filepath.Base(Scratch))
}

// removeCgroup tries for five seconds, because a cgroup cannot be removed until its processes have ended.
func removeCgroup(root string) {
	for range 200 {
		var dirs []string
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
		if len(dirs) == 0 {
			return
		}
		for _, dir := range slices.Backward(dirs) {
			_ = os.Remove(dir)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// Path goes through init's root, so absolute links in it must not be followed.
func (g *Linux) Path(name string) string { return "/proc/" + g.initPID + "/root" + name }

// Written is the folder on this machine that holds all that differs from the guest's image.
func (g *Linux) Written() string { return g.dir + "/upper" }

// Enter returns the command that runs args as root in the guest.
func (g *Linux) Enter(args ...string) []string {
	const path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	return append([]string{"nsenter", "-t", g.initPID, "-a", "env", "-i", path, "HOME=/root"}, args...)
}

// Shell runs a script as root, stopping at its first error.
func (g *Linux) Shell(t testing.TB, script string) Output {
	t.Helper()
	return Run(t, g.Enter("bash", "-ec", script)...)
}

func (g *Linux) Kubeletsvc(t testing.TB, program string, env []string, args ...string) Output {
	t.Helper()
	return Run(t, g.Enter(slices.Concat(env, []string{program}, args)...)...)
}

func (g *Linux) Service(t testing.TB, action string) {
	t.Helper()
	if g.hasSystemd() {
		g.Shell(t, "systemctl daemon-reload; systemctl "+action+" kubelet").OK(t)
	} else {
		g.Shell(t, "rc-service kubelet "+action).OK(t)
	}
}

func (g *Linux) Listing(t testing.TB) []string {
	t.Helper()
	// The overlay's upper folder holds all that differs from the image.
	files := ListFiles(t, g.dir+"/upper", []string{""},
		"/var/log", "containerd", "/home", "/tmp", "/lab", "/opt", "/root", "/var/lib/sudo", "/etc/cni")
	files = slices.DeleteFunc(files, func(line string) bool {
		// A folder that was only copied up from the image is no change.
		name, _, _ := strings.Cut(line, " ")
		info, err := os.Lstat(filepath.Join(Dir, "rootfs", g.Init, name))
		return err == nil && info.IsDir()
	})
	services := "ls /run/openrc/started"
	if g.hasSystemd() {
		services = `systemctl list-units --plain --no-legend --type=service,target --state=active,activating,failed |
			cut -d' ' -f1 | grep -v '^user'`
	}
	state := g.Shell(t, services+`
		grep -o '[^ ]*kubelet[^ ]*' /proc/1/mounts || true
		ls -d /run/kubeletsvc* 2>/dev/null || true`).OK(t)
	return append(files, strings.Split(state, "\n")...)
}

func (g *Linux) PackerSource() string {
	return fmt.Sprintf("ssh_host = %q\nssh_username = %q\nssh_private_key_file = %q", g.Address, g.User, Key())
}

// Key is the private key that every guest's users accept.
func Key() string { return filepath.Join(Dir, "id_ed25519") }

func (g *Linux) AnsibleVars() map[string]any {
	return map[string]any{
		"ansible_host":                 g.Address,
		"ansible_user":                 g.User,
		"ansible_ssh_private_key_file": Key(),
		"ansible_become":               true,
		"ansible_ssh_common_args":      "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
		// Our modules must not need Python.
		"ansible_python_interpreter": "/no/python",
	}
}
