package buildertests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

const noGuest = `communicator = "none"`

func TestDemo(t *testing.T) {
	t.Parallel()
	out := lab.Command{
		Args: []string{"go", "run", "./examples/demo", "-programs", "bin"},
		Dir:  lab.Repo(),
		Env:  []string{"PACKER_NO_COLOR=1"},
	}.Run(t).OK(t)
	assert.Contains(t, out, "20-max-pods.conf:3")
	assert.Contains(t, out, "workers  no known fault  labels: pool=gpu")
}

func TestValidateReportsEveryBadOption(t *testing.T) {
	t.Parallel()
	out := lab.Installed(t).Run(t, "packer", "validate", lab.Template(t, noGuest, `provisioner "kubelet" {
		service_manager = "upstart"
		install_path    = "bin"
		extra_args      = ["oops"]
		log_max_files   = "many"
		winrm_use_ssl   = true
		kubelet_config  = "kind: KubeProxyConfiguration"
	}`))
	assert.NotZero(t, out.Status)
	for _, option := range []string{
		"service_manager:", "install_path:", "extra_args:", "log_max_files:", "winrm_use_ntlm:", "kubelet_config:",
	} {
		assert.Contains(t, out.String(), option)
	}
}

func TestNoneCommunicatorCannotPass(t *testing.T) {
	t.Parallel()
	out := lab.Installed(t).Run(t, "packer", "build", lab.Template(t, noGuest, `provisioner "kubelet-verify" {}`))
	assert.NotZero(t, out.Status)
	assert.Contains(t, out.Stdout, "the guest answers nothing")
}

func TestCloudExamplesParse(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"azure", "vsphere", "qemu", "chroot"} {
		template := lab.Repo("examples/packer", name+".pkr.hcl")
		lab.Installed(t).Run(t, "packer", "validate", "-syntax-only", template).OK(t)
	}
}

func buildExample(t *testing.T, home lab.Home, g *lab.Linux, packer, template string) string {
	t.Helper()
	return home.Run(t, packer, "build",
		"-var", "host="+g.Address, "-var", "user=builder", "-var", "key_file="+lab.Key(), template).OK(t)
}

func TestLegacyTemplateOnOldAndNewPacker(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	for _, packer := range []string{lab.OldPacker(), "packer"} {
		built := buildExample(t, lab.Installed(t), g, packer, lab.Repo("examples/packer/legacy.json"))
		assert.Contains(t, built, "(systemd, live check)")
		assert.Equal(t, "KUBELET_EXTRA_ARGS=--max-pods=50 --v=2\n", lab.Get(t, g.Path("/etc/default/kubelet")))
		assert.Equal(t, "BUILT_BY=\"null\"\n", lab.Get(t, g.Path("/etc/kubeletsvc/kubelet.env")))
		assert.Contains(t, lab.Get(t, g.Path("/etc/kubernetes/kubelet.conf.d/50-kubeletsvc.conf")), "podsPerCore: 8")
		lab.Result(t, g, "remove")
	}
}

// A chroot with the build host's /proc and /run inside it must not reach the host's init.
func TestChroot(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	g.Shell(t, `mkdir -p /lab/image/{usr,proc,run,lab}; cd /lab/image; ln -s usr/lib lib; ln -s usr/lib64 lib64
		mount --bind -o ro /usr usr; mount --bind /proc proc; mount --bind /run run; cp /lab/kubeletsvc lab`).OK(t)
	before := g.Listing(t)
	result := lab.ParseResult(t, g.Shell(t, "chroot /lab/image /lab/kubeletsvc install --format=json"))
	requireWired(t, result, "static")
	assert.Equal(t, "enabled", g.Shell(t, "systemctl --root /lab/image is-enabled kubelet").OK(t))
	live := g.Shell(t, "chroot /lab/image /lab/kubeletsvc verify --verify-method=live")
	assert.Contains(t, live.Stderr, "as in a chroot")
	assert.Equal(t, before, g.Listing(t))
}

// startBuild returns a function that interrupts the build, and checks that it then ends at once.
func startBuild(t *testing.T, template string) (cancel func()) {
	build := exec.Command("setsid", "packer", "build", template)
	build.Env = append(os.Environ(), lab.Installed(t).Env()...)
	require.NoError(t, build.Start())
	return func() {
		cancelled := time.Now()
		// Packer heeds an interrupt only to its whole process group, as a terminal sends it.
		lab.Run(t, "bash", "-c", fmt.Sprint("kill -INT -- -", build.Process.Pid)).OK(t)
		require.Error(t, build.Wait())
		assert.Less(t, time.Since(cancelled), 6*time.Second)
	}
}

func TestCancelledUploadLeavesNoStagingFolder(t *testing.T) {
	const fast = "winrm_use_ssl = false\nwinrm_use_ntlm = false"
	connections := []string{"linux-ssh"}
	if lab.Long {
		connections = append(connections, "windows-ssh", "winrm-fast", "winrm")
	}
	forEach(t, connections, func(t *testing.T, connection string) {
		var source, staging string
		if connection == "linux-ssh" {
			g := lab.NewLinux(t, "systemd")
			source = g.PackerSource()
			staging = g.Path("/tmp")
		} else {
			g := lab.NewWindows(t).Serve(t)
			source = g.PackerSource()
			if connection == "windows-ssh" {
				source = g.PackerSourceOverSSH()
			}
			staging = g.Path("/windows/temp")
		}
		// The program is large and cannot be compressed, so that its upload lasts until the cancellation.
		program := filepath.Join(t.TempDir(), "program")
		lab.Run(t, "dd", "if=/dev/urandom", "of="+program, "bs=1M", "count=60").OK(t)
		options := fmt.Sprintf("guest_binary = %q\n", program)
		if connection == "winrm-fast" {
			options += fast
		}
		isStaged := func() bool {
			folders, _ := filepath.Glob(staging + "/kubeletsvc-*")
			return len(folders) > 0
		}

		cancel := startBuild(t, lab.Template(t, source, "provisioner \"kubelet-verify\" {\n"+options+"\n}"))
		lab.Await(t, 2*time.Minute, "the staging folder", isStaged)
		if connection == "winrm" {
			// Packer's own upload begins a moment after the folder is made, and takes many minutes.
			time.Sleep(15 * time.Second)
		}
		cancel()
		lab.Await(t, 3*time.Minute, "the staging folder to go", func() bool { return !isStaged() })
	})
}
