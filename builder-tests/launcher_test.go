package buildertests

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

func TestServiceLauncherUnderFaults(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g)

	t.Log("a half-written flags file starts nothing")
	write(t, g, configFile, "")
	write(t, g, flagsFile, `KUBELET_KUBEADM_ARGS="--v=2 --cloud-prov`)
	g.Service(t, "start")
	awaitLog(t, g, "may be half written")
	assert.Empty(t, starts(t, g))

	t.Log("a kubelet that exits at once becomes a start and a crash, which is what gets recovery")
	kubeadm(t, g, "crash")
	awaitLog(t, g, "exited before it connected")
	awaitNoProcess(t, g)

	t.Log("a kubelet that hangs after Stopped is ended in time for the next start")
	kubeadm(t, g, "hang")
	write(t, g, configFile, "")
	g.Service(t, "stop,start")
	assert.Zero(t, awaitStart(t, g, 3).Others)

	t.Log("a stop during the start leaves nothing")
	g.Service(t, "stop")
	go g.Ctl(t, "kick")
	lab.Await(t, 10*time.Second, "a stop to be accepted", func() bool {
		return len(starts(t, g)) == 4 && g.Ctl(t, "stop").Status == 0
	})
	awaitNoProcess(t, g)
}

func TestFullLogDiskNeverStopsKubelet(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	install(t, g, "--runtime-service=none")
	// An install takes a script for a wrapper, so this one replaces the compiled stand-in only now.
	write(t, g, "/usr/bin/kubelet",
		"#!/bin/sh\n[ \"$1\" = --version ] && exit\nhead -c 20000000 /dev/zero >&2 && touch /lab/done\nsleep 600\n")
	write(t, g, configFile, "")
	write(t, g, flagsFile, string(flags.Format()))
	g.Shell(t, "mount -t tmpfs -o size=64k tmpfs /var/log/kubelet").OK(t)
	g.Service(t, "start")
	lab.Await(t, 30*time.Second, "kubelet to finish writing", func() bool {
		return g.Shell(t, "test -e /lab/done").Status == 0
	})
}

// The longer run passes the tenth quick failure, after which
// supervise-daemon and nssm would by default give up or slow down.
func TestFailingKubeletIsRetriedWithFreshFlags(t *testing.T) {
	forEach(t, sample(andVariants("openrc", "nssm"), "openrc"), func(t *testing.T, guest string) {
		g := newGuest(t, guest)
		manager := managerOf(guest)
		install(t, g, "--service-manager", manager, "--runtime-service=none")
		// An install takes a script for a wrapper, so this one replaces the compiled stand-in only now.
		write(t, g, "/usr/bin/kubelet",
			"#!/bin/sh\n[ \"$1\" = --version ] || { echo \"$*\" >> /lab/starts.log; exit 1; }\n")
		write(t, g, configFile, "crash")
		write(t, g, flagsFile, string(flags.Format("--v=0")))
		if windows, ok := g.(*lab.Windows); ok {
			windows.Ctl(t, "kick").OK(t)
		} else {
			g.Service(t, "start")
		}
		for attempt := range size(4, 13) {
			began := time.Now()
			lab.Await(t, 15*time.Second, fmt.Sprint("attempt ", attempt), func() bool {
				content, _ := os.ReadFile(g.Path("/lab/starts.log"))
				return strings.Contains(string(content), fmt.Sprint("--v=", attempt))
			})
			assert.True(t, attempt == 0 || time.Since(began) > 2*time.Second, "attempts are seconds apart")
			write(t, g, flagsFile, string(flags.Format(fmt.Sprint("--v=", attempt+1))))
		}
	})
}

func TestStartStopCycles(t *testing.T) {
	forEach(t, sample(managers[1:], "windows_service"), func(t *testing.T, manager string) {
		g := newGuest(t, manager)
		install(t, g, "--service-manager", manager, "--runtime-service=none")
		// An install takes a script for a wrapper, so this one replaces the compiled stand-in only now.
		write(t, g, "/usr/bin/kubelet", "#!/bin/sh\n[ \"$1\" = --version ] || exec sleep 600\n")
		write(t, g, configFile, "spawn")
		write(t, g, flagsFile, string(flags.Format()))
		var usage []footprint
		cycles := size(4, 200)
		for cycle := range cycles {
			g.Service(t, "start")
			if cycle == 1 || cycle == cycles-1 {
				time.Sleep(time.Second)
				usage = append(usage, launcherFootprint(t, g))
			}
			g.Service(t, "stop")
		}
		t.Logf("the launcher in the second and in the last of %d cycles: %+v", cycles, usage)
		assert.InDelta(t, usage[0].Descriptors, usage[1].Descriptors, 8)
		assert.InDelta(t, usage[0].ResidentKB, usage[1].ResidentKB, 3000)
		if windows, ok := g.(*lab.Windows); ok {
			awaitNoProcess(t, windows)
			return
		}
		lab.Await(t, 10*time.Second, "every process to end", func() bool {
			return g.(*lab.Linux).Shell(t, "pgrep -x 'kubeletsvc|sleep|supervise-daemo'").Status == 1
		})
	})
}

type footprint struct{ ResidentKB, Descriptors int }

// launcherFootprint reads /proc, where a Wine process is a process like any other.
func launcherFootprint(t *testing.T, g lab.Guest) footprint {
	proc := g.Path("/proc")
	// A Wine guest's processes are told from other guests' by the prefix in their environment.
	prefix := ""
	if _, isWindows := g.(*lab.Windows); isWindows {
		proc = "/proc"
		prefix = filepath.Dir(g.Path(""))
	}
	dirs, _ := filepath.Glob(proc + "/[0-9]*")
	for _, dir := range dirs {
		status, _ := os.ReadFile(dir + "/status")
		environment, _ := os.ReadFile(dir + "/environ")
		_, resident, isRunning := strings.Cut(string(status), "VmRSS:")
		isLauncher := strings.HasPrefix(string(status), "Name:\tkubeletsvc")
		if isRunning && isLauncher && strings.Contains(string(environment), prefix) {
			kb, _ := strconv.Atoi(strings.Fields(resident)[0])
			descriptors, _ := os.ReadDir(dir + "/fd")
			return footprint{kb, len(descriptors)}
		}
	}
	require.Fail(t, "the launcher is not running")
	return footprint{}
}
