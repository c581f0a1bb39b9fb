package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	enabledLink = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
	swapInFstab = "/dev/sda2 none swap sw 0 0\n"
)

func TestStrictAndIgnoreFindings(t *testing.T) {
	sound := testkit.Tree{unitFile: wiredUnit, enabledLink: testkit.Link(unitFile)}
	warned := testkit.Tree{"/etc/fstab": swapInFstab}
	refused := testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=--nope=1"}
	drifted := testkit.Tree{target.ConfigFile: configHeader + "maxPods: 60\npodsPerCore: 6\n"}
	const expected = "maxPods: 50\npodsPerCore: 5\n"
	for _, c := range []struct {
		name     string
		files    testkit.Tree
		options  options
		status   int
		findings int
		startup  report.Startup
	}{
		{"strict passes a sound image", nil, options{"strict": true}, 0, 0, report.NoKnownFault},
		{"a warning passes", warned, nil, 0, 1, report.NoKnownFault},
		{"strict fails it", warned, options{"strict": true}, 1, 1, report.NoKnownFault},
		{"unless it is ignored", warned, options{"strict": true, "ignore_findings": "swap-on"},
			0, 0, report.NoKnownFault},
		{"another code is not", warned, options{"strict": true, "ignore_findings": "stale-state"},
			1, 1, report.NoKnownFault},
		{"an ignored refusal is still one", refused, options{"ignore_findings": "flag-rejected"}, 0, 0, report.Refused},
		{"one field's drift", drifted, options{"expected_config": expected, "ignore_findings": "config-drift:maxPods"},
			1, 1, report.NoKnownFault},
		{"all drift", drifted, options{"expected_config": expected, "ignore_findings": "config-drift"},
			0, 0, report.NoKnownFault},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := linuxImage(t, sound, c.files).verify(c.options)
			assert.Equal(t, c.status, result.ExitStatus())
			assert.Len(t, result.Findings, c.findings)
			assert.Equal(t, c.startup, result.Startup)
		})
	}
}

func TestIgnoringEveryFindingDoesNotWireAnImage(t *testing.T) {
	broken := linuxImage(t, testkit.Tree{unitFile: "[Service]\nExecStart=/usr/bin/kubelet\n"})
	var codes []any
	for _, found := range broken.verify(nil).Findings {
		codes = append(codes, string(found.Code))
	}
	result := broken.verify(options{"ignore_findings": codes})
	assert.Empty(t, result.Findings)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, report.ExitFailed, result.ExitStatus())
}

func TestAnInstallThatFailsItsChecksIsRolledBack(t *testing.T) {
	for name, values := range map[string]options{
		"a warning under strict": {"strict": true},
		"a refused flag":         {"extra_args": "--nope=1"},
		"a refused field":        {"kubelet_config": "featureGates: {Nope: true}"},
	} {
		guest := linuxImage(t, testkit.Tree{"/etc/fstab": swapInFstab})
		before := guest.snapshot()
		result := guest.run(spec.Install, values, false)
		assert.Equal(t, report.ExitFailed, result.ExitStatus(), name)
		assert.True(t, result.RolledBack, name)
		assert.Equal(t, before, guest.snapshot(), name)
		guest.install(options{"strict": true, "ignore_findings": "swap-on"})
	}
}
