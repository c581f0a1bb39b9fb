package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestTheResultHasTheFieldsThatSomebodyChose(t *testing.T) {
	for _, c := range []struct {
		name, fields string
		want         map[string]string
	}{
		{"a list and a map", "clusterDNS: [10.0.0.1, 10.0.0.2]\nkubeReserved: {cpu: 1m}",
			map[string]string{"clusterDNS": "10.0.0.1,10.0.0.2", "kubeReserved.cpu": "1m"}},
		{"defaults, however they are spelt", "maxPods: 110\nsyncFrequency: 60s\nfileCheckFrequency: 0s", map[string]string{}},
		{"a field that a flag shadows", "podsPerCore: 3", map[string]string{"podsPerCore": "3"}},
		{"a secret", "staticPodURLHeader: {Token: [hunter2]}", map[string]string{"staticPodURLHeader.Token": "(hidden)"}},
		{"a file that cannot be read", "[", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			i := linuxImage(t, testkit.Tree{
				unitFile:          wiredUnit,
				extraFile:         "KUBELET_EXTRA_ARGS=--pods-per-core=9",
				target.ConfigFile: configHeader + c.fields + "\n",
			})
			assert.Equal(t, c.want, i.verify(options{"verify_method": "passive"}).Config)
		})
	}
}

func TestAnInstallThatFailsItsChecksIsRolledBack(t *testing.T) {
	for name, values := range map[string]options{
		"a warning under strict": {"strict": true},
		"a refused flag":         {"extra_args": "--nope=1"},
		"a refused field":        {"kubelet_config": "featureGates: {Nope: true}"},
	} {
		guest := linuxImage(t, testkit.Tree{"/etc/fstab": "/dev/sda2 none swap sw 0 0\n"})
		before := guest.snapshot()
		result := guest.run(spec.Install, values, false)
		assert.Equal(t, report.ExitFailed, result.ExitStatus(), name)
		assert.True(t, result.RolledBack, name)
		assert.Equal(t, before, guest.snapshot(), name)
		guest.install(options{"strict": true, "ignore_findings": "swap-on"})
	}
}

func TestAnInstallRepairsATypeThatKillsKubelet(t *testing.T) {
	for _, line := range []string{"Type=forking", "BusName=a.b"} {
		assert.Equal(t, report.Wired, soundImage(t, serviceLines(line)).install(nil).Verdict, line)
	}
}
