package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// These tests hold a static check against what the real systemd did with the same files.

func TestStaticVerdictAndArgvForEveryUnitCase(t *testing.T) {
	for _, c := range testkit.UnitCases(t) {
		result := linuxImage(t, c.Files, testkit.Tree{"/bin/sh": "#!"}).verify(nil)
		want := report.NotWired
		if c.Delivered {
			want = report.Wired
		}
		assert.Equal(t, want, result.Verdict, c.Name)
		assert.Equal(t, append([]string{}, c.Argv...), result.WithEmptyLists().Argv, c.Name)
	}
}

func TestTheRightLineIsBlamed(t *testing.T) {
	const etc = "/etc/systemd/system/kubelet.service.d/"
	const packaged = "/usr/lib/systemd/system/kubelet.service"
	blamed := map[string]string{
		"unit-without-drop-in":            packaged + ":4",
		"later-drop-in-replaces-command":  dropIn + ":3",
		"second-command-without-reset":    dropIn + ":2",
		"same-name-in-etc-hides-packaged": etc + "10-kubeadm.conf",
		"drop-in-masked":                  etc + "10-kubeadm.conf",
		"unit-masked":                     unitFile,
		"environment-files-reset":         dropIn + ":2",
		"variable-unset":                  dropIn + ":2",
		"default-file-empties-variable":   extraFile + ":1",
		"braces-make-one-argument":        unitFile + ":3",
		"file-read-variable-unused":       unitFile + ":3",
		"variable-used-file-unread":       unitFile + ":2",
		"misspelt-path":                   unitFile + ":2",
		"commented-out":                   unitFile + ":2",
		"drop-in-without-section":         etc + "10-kubeadm.conf:2",
		"drop-in-wrong-suffix":            etc + "10-kubeadm.conf.j2:3",
		"type-wide-drop-in":               "/etc/systemd/system/service.d/90-all.conf:2",
		"no-expansion-prefix":             unitFile + ":3",
	}
	for _, c := range testkit.UnitCases(t) {
		if !c.Delivered && !c.IsWrapper() {
			first := linuxImage(t, c.Files).verify(nil).Findings[0]
			assert.Equal(t, blamed[c.Name], first.Origin().String(), c.Name)
		}
	}
}

func TestStaticPredictsTheSystemdColumn(t *testing.T) {
	for _, c := range testkit.FlagsCases(t) {
		result := linuxImage(t, testkit.Tree{unitFile: wiredUnit, flagsFile: string(c.File)}).verify(nil)
		assert.Equal(t, c.Systemd, result.Argv[1:], c.Name)
		lost := flags.Missing(c.Launcher, c.Systemd)
		if slices.ContainsFunc(lost, flags.IsPlain) {
			assert.Equal(t, report.NotWired, result.Verdict, c.Name)
		}
		if len(lost) > 0 {
			assert.Contains(t, result.Text(false), " flags-file-", c.Name)
		}
	}
}
