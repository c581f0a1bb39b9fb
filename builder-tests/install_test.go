package buildertests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

var fronts = map[string]lab.Front{"packer": lab.Packer, "ansible": lab.Ansible}

func TestEachManagerThroughEachFront(t *testing.T) {
	var pairs []string
	for _, manager := range managers {
		pairs = append(pairs, manager+"+packer", manager+"+ansible")
	}
	pairs = sample(pairs, "systemd+packer", "openrc+ansible", "nssm+packer", "windows_service+ansible")
	forEach(t, pairs, func(t *testing.T, pair string) {
		manager, front, _ := strings.Cut(pair, "+")
		g := newGuest(t, manager)
		options := lab.Options{
			"service_manager": manager,
			"extra_args":      []string{"--max-pods=50", "--root-dir=/srv/k 8s"},
			"environment":     map[string]string{"HTTPS_PROXY": "http://user:hunter2@proxy"},
		}
		windows, isWindows := g.(*lab.Windows)
		if isWindows {
			windows.Serve(t)
		}
		if pair == "nssm+packer" {
			// Naming both settings turns the fast upload on.
			options["winrm_use_ssl"] = false
			options["winrm_use_ntlm"] = false
		}

		first, out := fronts[front](t, g, true, options)
		requireWired(t, first, report.Live)
		assert.True(t, first.Changed)
		assert.Equal(t, manager, first.ServiceManager)
		assert.Equal(t, []string{"--max-pods=50", "--root-dir=/srv/k 8s"}, first.Argv[len(first.Argv)-2:])
		assert.NotContains(t, out.String(), "hunter2")
		assert.NotContains(t, out.String(), "fast upload failed")
		if pair == "windows_service+packer" {
			assert.Contains(t, out.Stdout, "Uploading the guest program", "a slow upload shows progress")
		}

		second, out := fronts[front](t, g, true, options)
		assert.False(t, requireWired(t, second, report.Live).Changed)
		if front == "packer" && manager != "systemd" {
			assert.Contains(t, out.Stdout, "has this build already")
		}
		for _, temp := range []string{"/tmp", "/windows/temp"} {
			staged, _ := filepath.Glob(g.Path(temp + "/kubeletsvc*"))
			assert.Empty(t, staged)
		}
	})
}

func TestProbeAndRemoveLeaveNoTrace(t *testing.T) {
	forEach(t, andVariants(managers...), func(t *testing.T, guest string) {
		g := newGuest(t, guest)
		manager := managerOf(guest)
		bare := g.Listing(t)
		planned := lab.Result(t, g, "install", "--service-manager", manager, "--dry-run")
		requireWired(t, planned, report.Static)
		assert.True(t, planned.Changed)
		require.Equal(t, bare, g.Listing(t), "after a dry run")

		assert.Equal(t, planned.Argv, install(t, g, "--service-manager", manager).Argv)
		installed := g.Listing(t)
		requireWired(t, lab.Result(t, g, "verify"), report.Live)
		require.Equal(t, installed, g.Listing(t), "after a probe")

		assert.True(t, lab.Result(t, g, "remove").Changed)
		require.Equal(t, bare, g.Listing(t), "after a removal")
		assert.False(t, lab.Result(t, g, "remove").Changed)
	})
}

// After a reboot the launcher is waiting, or under systemd kubelet is in a crash loop.
func TestProbeAfterReboot(t *testing.T) {
	forEach(t, sample(andVariants(managers...), "systemd", "openrc"), func(t *testing.T, guest string) {
		g := newGuest(t, guest)
		manager := managerOf(guest)
		install(t, g, "--service-manager", manager)
		g.Reboot(t)
		// The log is left out, because a launcher writes what it is waiting for each time that it starts.
		listing := func() []string {
			return slices.DeleteFunc(g.Listing(t), func(line string) bool {
				return strings.Contains(line, "kubelet.err.log")
			})
		}
		before := listing()
		assert.True(t, slices.ContainsFunc(before, func(line string) bool {
			return line == "kubelet" || line == "kubelet.service" || line == "running: true"
		}), "the service started at boot: %v", before)

		requireWired(t, lab.Result(t, g, "verify"), report.Live)
		assert.Equal(t, before, listing())

		// The launcher that is running now can be upgraded.
		goos := "linux"
		if _, isWindows := g.(*lab.Windows); isWindows {
			goos = "windows"
		}
		putProgram(t, g, "/lab/upgraded", lab.Build(t, goos, "cmd/kubeletsvc-agent", "-tags=faultinject"))
		out := g.Kubeletsvc(t, "/lab/upgraded", nil, "install", "--service-manager", manager, "--format=json")
		result := lab.ParseResult(t, out)
		assert.Equal(t, manager != "systemd", requireWired(t, result, report.Live).Changed)
	})
}

func putProgram(t *testing.T, g lab.Guest, name, source string) {
	if _, isWindows := g.(*lab.Windows); isWindows {
		name += ".exe"
	}
	write(t, g, name, lab.Get(t, source))
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	refused := func(message string, result report.Result) {
		t.Helper()
		assert.Equal(t, report.ExitCouldNotRun, result.ExitStatus())
		assert.Contains(t, result.Error, message)
	}
	before := g.Listing(t)
	refused("does not have openrc; it uses systemd", lab.Result(t, g, "install", "--service-manager=openrc"))
	refused("does not have nssm", lab.Result(t, g, "install", "--service-manager=nssm"))
	refused("no kubelet program at /opt/kubelet", lab.Result(t, g, "install", "--kubelet-path=/opt/kubelet"))
	unprivileged := g.Shell(t, "runuser -u visitor -- "+lab.Program+" install --format=json")
	refused("needs root privileges", lab.ParseResult(t, unprivileged))
	refused("running is impossible", lab.Result(t, g, "install", "--verify-method=running"))
	write(t, g, "/lab/old/kubelet", lab.Get(t, filepath.Join(lab.Dir, "old_kube/bin/kubelet")))
	refused("is 1.29", lab.Result(t, g, "install", "--kubelet-path=/lab/old/kubelet", "--kubelet-config={maxPods: 5}"))

	rejected := lab.Result(t, g, "install", "--extra-args=--no-such-flag=1", "--extra-args=--max-pods=many")
	assert.Len(t, rejected.With(finding.Error), 2, rejected.Text(false))
	assert.Equal(t, "/etc/default/kubelet", requireFinding(t, rejected, finding.FlagRejected.Code).File)
	assert.True(t, rejected.RolledBack)

	g.User = "visitor"
	result, _ := lab.Packer(t, g, true, nil)
	refused("needs root privileges, and sudo refused", result)
	assert.Equal(t, before, g.Listing(t))

	g.Shell(t, "rm /usr/bin/kubelet").OK(t)
	refused("install kubelet first", lab.Result(t, g, "install"))
}

// Flatcar's /usr is read-only, hardened images mount /tmp noexec, and sudo may want a password.
func TestHardenedGuest(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	g.Shell(t, "mount --bind -o ro /usr /usr; mount -t tmpfs -o noexec tmpfs /tmp").OK(t)
	g.User = "careful"
	result, out := lab.Packer(t, g, true, lab.Options{"sudo_password": "c4re ful$"})
	requireWired(t, result, report.Live)
	assert.NotContains(t, out.String(), "c4re")
	assert.Empty(t, g.Shell(t, "find /tmp /var/tmp /home -name 'kubeletsvc*'").OK(t))
}

func TestOthersExtraArgsKeepTheirSpecifiers(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/usr/bin/kubelet", recordingKubelet(t))
	write(t, g, unitFile, wiredUnit+`Environment="KUBELET_EXTRA_ARGS=--hostname-override=%H"`)
	install(t, g, "--extra-args=--eviction-hard=a<5%,b<5%H", "--runtime-service=none")
	g.Service(t, "start")
	lab.Await(t, 10*time.Second, "kubelet to start", func() bool {
		return g.Shell(t, "test -s /lab/argv").Status == 0
	})
	argv := strings.Split(lab.Get(t, g.Path("/lab/argv")), "\x00")
	assert.Subset(t, argv, []string{"--hostname-override=" + g.Name, "--eviction-hard=a<5%,b<5%H"})
}
