// Package buildertests runs the real Packer, Ansible and guest program against the lab's guests.
package buildertests

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestMain(m *testing.M) { os.Exit(lab.Main(m)) }

const (
	flagsFile  = "/var/lib/kubelet/kubeadm-flags.env"
	configFile = "/var/lib/kubelet/config.yaml"
	unitFile   = "/etc/systemd/system/kubelet.service"
)

var managers = []string{"systemd", "openrc", "windows_service", "nssm"}

// systemds are the guests that the resolver must agree with.
func systemds() []string {
	if lab.Long {
		return []string{"systemd247", "systemd", "systemd257"}
	}
	return []string{"systemd"}
}

// andVariants adds, in a long run, the Linux guests that have an older systemd or BusyBox's tools.
func andVariants(names ...string) []string {
	all := slices.Clone(names)
	for _, variant := range []string{"systemd247", "openrc_busybox"} {
		if lab.Long && slices.Contains(names, managerOf(variant)) {
			all = append(all, variant)
		}
	}
	return all
}

// managerOf returns the service manager of a guest that is named for one.
func managerOf(guest string) string {
	for _, manager := range []string{"systemd", "openrc"} {
		if strings.HasPrefix(guest, manager) {
			return manager
		}
	}
	return guest
}

func newGuest(t *testing.T, name string) lab.Guest {
	if manager := managerOf(name); manager == "systemd" || manager == "openrc" {
		return lab.NewLinux(t, name)
	}
	return lab.NewWindows(t)
}

// forEach runs a scenario side by side for each name.
func forEach(t *testing.T, names []string, scenario func(t *testing.T, name string)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, name)
		})
	}
}

func requireWired(t *testing.T, result report.Result, method report.Method) report.Result {
	t.Helper()
	require.Equal(t, report.ExitOK, result.ExitStatus(), result.Text(false))
	require.Equal(t, report.Wired, result.Verdict)
	require.Equal(t, method, result.Method)
	return result
}

func requireFinding(t *testing.T, result report.Result, code finding.Code) report.Finding {
	t.Helper()
	for _, each := range result.Findings {
		if each.Code == code {
			return each
		}
	}
	require.Failf(t, "no finding "+string(code), "%s", result.Text(false))
	return report.Finding{}
}

// install runs the guest program's install, which must pass the live probe.
func install(t *testing.T, g lab.Guest, args ...string) report.Result {
	t.Helper()
	return requireWired(t, lab.Result(t, g, append([]string{"install"}, args...)...), report.Live)
}

func write(t *testing.T, g lab.Guest, name, content string) {
	t.Helper()
	lab.Put(t, g.Path(name), content)
}

// size picks the figure for make test or for make test-long.
func size(short, long int) int {
	if lab.Long {
		return long
	}
	return short
}

// sample keeps make test quick by leaving all but some of the names to make test-long.
func sample(all []string, short ...string) []string {
	if lab.Long {
		return all
	}
	return short
}
