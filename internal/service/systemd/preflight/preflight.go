// Package preflight finds what stands between "systemctl start" and a running kubelet: hooks, conditions, accounts,
// paths and sandbox settings.
package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// startCheck collects what stands between "systemctl start" and kubelet. Each check adds an obstacle if the start is
// certain to fail, and an unknown if the files cannot tell.
type startCheck struct {
	unit.Kubelet
	t *target.Target
	s spec.Spec
	// d stays as it was traced until all checks have run.
	d     *trace.Definition
	steps []step
	// neededPaths lists the files and folders that must exist for the start to work.
	neededPaths []string
	// otherServices lists the services that start at boot or with kubelet. Loading them takes time, so it is done only
	// once something is found to be missing.
	otherServices func() []otherService

	obstacles []finding.Finding
	// suspects are the steps that may change whether the flags arrive.
	suspects []step
	// unknown names the first thing that the start depends on, in a phrase such as "a condition".
	unknown flags.Word
}

// Check completes a definition whose command has been followed.
func Check(t *target.Target, s spec.Spec, kubelet unit.Kubelet, d *trace.Definition) {
	c := &startCheck{Kubelet: kubelet, t: t, s: s, d: d}
	c.otherServices = sync.OnceValue(c.loadOtherServices)
	c.findSteps()

	c.checkUnit()
	c.checkEnvironmentFiles()
	c.checkHooks()
	c.checkProgram()
	c.checkDependencies()
	c.checkSteps()
	c.checkConditions()
	c.checkAccounts()
	c.checkPaths()
	c.checkSandbox()
	c.checkSizes()
	c.checkOtherSettings()
	c.checkHookScripts()

	c.noteJoinFiles()
	c.blameStep()
	c.reconsiderScript()
	reachesKubelet := d.Reach == trace.Kubelet
	if reachesKubelet && c.unknown.Text != "" {
		d.Reach = trace.Wrapper
		d.Origin = c.unknown.Origin
		d.WhyUnknown = c.unknown.Text
	}
	for _, obstacle := range c.obstacles {
		d.Fail(obstacle)
	}
	c.checkType(reachesKubelet)
	c.checkLaterHooks()
	c.noteVolatileEnvironment()
}

// fail records that the start is certain to fail.
func (c *startCheck) fail(at pos.Origin, reason, fix string) {
	obstacle := finding.ServiceBroken.At(at, "The start fails, because %s.", reason).Fixf("%s", fix)
	c.obstacles = append(c.obstacles, obstacle)
}

// dependsOn records something that only a real start can judge.
func (c *startCheck) dependsOn(at pos.Origin, format string, args ...any) {
	c.unknown = cmp.Or(c.unknown, flags.Word{Text: fmt.Sprintf(format, args...), Origin: at})
}

// noteJoinFiles records which of kubeadm's files the start looks at, so that a live probe can supply them.
func (c *startCheck) noteJoinFiles() {
	c.d.NoteJoinFiles(c.t, c.d.Hooks)
	for _, condition := range c.Listed("Condition", "Assert") {
		c.d.NoteJoinFiles(c.t, trace.Scripts{{Text: condition.Text}})
	}
	for _, file := range target.JoinFiles {
		isSupplied := func(needed string) bool { return !c.t.Files.Exists(needed) && c.t.Files.IsWithin(file, needed) }
		if slices.ContainsFunc(c.neededPaths, isSupplied) {
			c.d.NoteJoinFiles(c.t, trace.Scripts{{Text: file}})
		}
	}
}
