package preflight

import (
	"fmt"
	"slices"
	"strings"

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
	loaded
	t *target.Target
	s spec.Spec
	// main is the command that runs kubelet, and program the file that it leads to.
	main    unit.Command
	program string
	steps   []step
	// isIndirect means that a script or our launcher runs kubelet, and may use what the command does not name.
	isIndirect bool
	// neededPaths lists the files and folders that must exist for the start to work.
	neededPaths []flags.Word
	// otherServices caches the result of servicesBeforeStart.
	otherServices []otherService

	obstacles []finding.Finding
	// suspects are the steps that may change whether the flags arrive.
	suspects []step
	// unknowns name what the start depends on, each in a phrase such as "a condition".
	unknowns []flags.Word
}

func checkStart(t *target.Target, s spec.Spec, l loaded, d trace.Definition) *startCheck {
	c := &startCheck{loaded: l, t: t, s: s, main: l.Command(t), program: d.Program}
	c.isIndirect = d.Scripted || d.Launcher || d.Reach == trace.Wrapper
	c.steps = l.stepsBefore(t, c.main)
	for i, step := range c.steps {
		c.steps[i].Record = trace.EffectOf(t, c.launchOf(step.Command)).Record
	}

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
	return c
}

// fail records that the start is certain to fail.
func (c *startCheck) fail(at pos.Origin, reason, fix string) {
	obstacle := finding.ServiceBroken.At(at, "The start fails, because %s.", reason).Fixf("%s", fix)
	c.obstacles = append(c.obstacles, obstacle)
}

// dependsOn records something that only a real start can judge.
func (c *startCheck) dependsOn(at pos.Origin, format string, args ...any) {
	c.unknowns = append(c.unknowns, flags.Word{Text: fmt.Sprintf(format, args...), Origin: at})
}

func (c *startCheck) checkUnit() {
	if c.Fault.Text != "" {
		c.obstacles = append(c.obstacles,
			finding.ServiceBroken.At(c.Fault.Origin, "systemd refuses to load the unit: %s.", c.Fault.Text).
				Fixf("Correct that line, or %s.", trace.Reinstall))
	}
	if setting := c.UnitSettings["RefuseManualStart"]; unit.IsTrue(setting.Text) {
		c.obstacles = append(c.obstacles,
			finding.ServiceBroken.At(setting.Origin, "systemd will not let kubeadm restart the unit.").
				Fixf("Remove RefuseManualStart=."))
	}
	if setting := c.UnitSettings["StopWhenUnneeded"]; unit.IsTrue(setting.Text) {
		c.dependsOn(setting.Origin, "whether another unit needs it")
	}
	if c.main.RunsInShell() || c.usesOwnSearchPath(c.main) {
		c.dependsOn(c.main.Origin, "a shell or a search path")
	}
}

func (c *startCheck) checkEnvironmentFiles() {
	const unknown = "an environment file that only the booted node has"
	for _, file := range c.EnvironmentFiles {
		if file.Computed {
			c.dependsOn(file.Origin, unknown)
		}
		if c.isNeededButVolatile(file) {
			c.dependsOn(file.Origin, "the environment file %s, which a reboot may remove", file.Text)
		}
	}
	fault := c.Variables.Fault
	if fault.Text == "" {
		return
	}
	// Only a dependency can create the file. The unit's own hooks need it in order to start.
	mayWriteIt := func(s step) bool { return s.IsDependency && s.Makes(c.Variables.FaultFile) }
	if slices.ContainsFunc(c.steps, mayWriteIt) {
		c.dependsOn(fault.Origin, unknown)
		return
	}
	c.fail(fault.Origin, fault.Text, `Correct the file, or make it optional with a "-" before its path.`)
}

func (c *startCheck) checkDependencies() {
	conflicts := flags.Texts(c.Lists["Conflicts"])
	for _, needed := range c.Listed("Requires", "BindsTo", "Requisite") {
		if !c.Index.Usable(needed.Text) {
			const message = "The unit requires %s, which is missing or masked, so it cannot start."
			c.obstacles = append(c.obstacles, finding.RuntimeMissing.At(needed.Origin, message, needed.Text).
				Lacking(finding.Service(strings.TrimSuffix(needed.Text, ".service"))).
				Fixf("Install or unmask %s, or correct the name.", needed.Text))
		}
		if slices.Contains(conflicts, needed.Text) {
			c.dependsOn(needed.Origin, "a unit that it both requires and conflicts with")
		}
	}
	// Requisite= does not start the other unit, but fails unless that is running already.
	for _, needed := range c.Lists["Requisite"] {
		if !c.Index.StartsAtBoot(needed.Text) {
			c.dependsOn(needed.Origin, "whether %s is running already", needed.Text)
		}
	}
}

// noteJoinFiles records which of kubeadm's files the start looks at, so that a live probe can supply them.
func (c *startCheck) noteJoinFiles(d *trace.Definition) {
	for _, step := range c.steps {
		if !step.IsDependency {
			d.NoteJoinFiles(c.t, step.scripts)
		}
	}
	for _, condition := range c.Listed("Condition", "Assert") {
		d.NoteJoinFiles(c.t, trace.Scripts{{Text: condition.Text}})
	}
	for _, needed := range c.neededPaths {
		for _, file := range target.JoinFiles {
			suppliesIt := !c.t.Files.Exists(needed.Text) && c.t.Files.IsWithin(file, needed.Text)
			if suppliesIt && !slices.Contains(d.JoinFiles, file) {
				d.JoinFiles = append(d.JoinFiles, file)
			}
		}
	}
}
