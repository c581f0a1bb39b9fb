package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// testPrograms exist to succeed or fail, so a hook that runs one is a condition in all but name.
var testPrograms = []string{"false", "test", "[", "grep", "mountpoint"}

const correctTheHook = `Correct that, remove the line, or make the command optional with a "-" before it.`

// checkHooks looks for a hook whose failure would end the start.
func (c *startCheck) checkHooks() {
	for _, hook := range c.Hooks {
		obstacle, unknown := c.whyItCannotRun(hook)
		switch {
		case hook.MayFail():
		case c.usesOwnSearchPath(hook):
			c.dependsOn(hook.Origin, "a shell or a search path")
		case obstacle != "":
			c.fail(hook.Origin, hook.Program+" must run first and "+obstacle, correctTheHook)
		case unknown != "":
			c.dependsOn(hook.Origin, "%s", unknown)
		case slices.Contains(testPrograms, path.Base(hook.Program)):
			c.dependsOn(hook.Origin, "a condition")
		case c.isConfined() && !c.runsPrivileged(hook) && path.Base(hook.Program) != "true":
			c.dependsOn(hook.Origin, "an earlier command that must succeed under the unit's user or sandbox")
		}
		if hook.Key == "ExecCondition" {
			c.dependsOn(hook.Origin, "a condition")
		}
	}
}

// checkHookScripts notes a required hook that would fail today. It is no obstacle, because the boot may change that.
func (c *startCheck) checkHookScripts() {
	for _, hook := range c.Hooks {
		if !hook.MayFail() && c.isCertainToFail(hook) {
			c.dependsOn(hook.Origin, "an earlier command that fails with the image as it is")
		}
	}
}

// checkProgram looks for what keeps the unit's own command from being run.
func (c *startCheck) checkProgram() {
	program := unit.ProgramPath(c.t, c.Main)
	if c.Main.Program == "" || c.usesOwnSearchPath(c.Main) || !c.t.Files.IsExecutable(program) {
		return
	}
	obstacle, unknown := c.whyItCannotRun(c.Main)
	switch {
	case obstacle != "":
		c.fail(c.Main.Origin, obstacle, "Correct that, or "+trace.Reinstall+".")
	case unknown != "":
		c.dependsOn(c.Main.Origin, "%s", unknown)
	case c.dependsOnBoot(c.d.Program):
		c.dependsOn(c.Main.Origin, "%s, which a reboot may remove", c.d.Program)
	}
}

// whyItCannotRun gives a clause if a command is certain not to run, or a phrase if that depends on the boot.
func (c *startCheck) whyItCannotRun(command unit.Command) (obstacle, unknown string) {
	argv := flags.Texts(c.launchOf(command, c.Variables).Argv)
	required := trace.RequirementsOf(c.t, argv, c.Variables.Values["PATH"].Text, command.RunsInShell())
	if len(required.Files) == 0 {
		return "", ""
	}
	faulty := required.Files[len(required.Files)-1]
	mayBeRepaired := slices.ContainsFunc(c.stepsBeforeHook(command), func(s step) bool { return s.Makes(faulty) })
	switch {
	case required.Missing != "" && strings.Contains(faulty, "%"):
		return "", faulty + ", a name that only the booted node knows"
	case required.Flaw != "" && mayBeRepaired:
		return "", "an earlier command that may change " + faulty
	case required.Flaw != "":
		return required.Flaw, ""
	case required.Missing == argv[0] && !mayBeRepaired:
		return "there is no such program", ""
	case required.Missing != "" && (mayBeRepaired || c.pathMayAppear(required.Missing)):
		return "", required.Missing + ", missing so far"
	case required.Missing != "":
		return required.Missing + " is missing or cannot be run", ""
	}
	if volatile := slices.IndexFunc(required.Files, c.dependsOnBoot); volatile >= 0 {
		return "", required.Files[volatile] + ", which a reboot may remove"
	}
	return "", ""
}

// isCertainToFail evaluates a hook that is a shell script. A script that we cannot follow is taken to work.
func (c *startCheck) isCertainToFail(hook unit.Command) bool {
	missing, fails := trace.Fails(c.t, c.s, c.launchOf(hook, c.Variables))
	earlier := c.stepsBeforeHook(hook)
	return fails && !slices.ContainsFunc(missing, func(name string) bool {
		makesIt := func(s step) bool { return s.Makes(name) }
		return c.createsFolder(c.Service, name) || c.tmpfilesCreates(name) || slices.ContainsFunc(earlier, makesIt)
	})
}

// launchOf returns a command with its program found and its variables expanded.
func (c *startCheck) launchOf(command unit.Command, variables unit.Environment) shell.Launch {
	argv := append(flags.Words(command.Origin, unit.ProgramPath(c.t, command)), command.Args(variables)...)
	return shell.Launch{At: command.Origin, Argv: argv, Environment: variables.Values}
}

// stepsBeforeHook lists what has run by the time of a command. For kubelet's own and later ones, that is every step.
func (c *startCheck) stepsBeforeHook(hook unit.Command) []step {
	position := slices.IndexFunc(c.steps, func(s step) bool {
		return !s.IsDependency && s.Origin == hook.Origin && slices.Equal(s.Words, hook.Words)
	})
	if position < 0 {
		return c.steps
	}
	return c.steps[:position]
}

func (c *startCheck) usesOwnSearchPath(command unit.Command) bool {
	return !path.IsAbs(command.Program) && c.Settings["ExecSearchPath"].Text != ""
}

// runsPrivileged reports whether a hook is exempt from the unit's user and sandbox.
func (c *startCheck) runsPrivileged(hook unit.Command) bool {
	return hook.IsPrivileged() || unit.IsTrue(c.Settings["PermissionsStartOnly"].Text)
}
