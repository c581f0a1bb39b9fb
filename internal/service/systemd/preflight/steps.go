package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// step is a command that runs before kubelet.
type step struct {
	unit.Command
	// scripts holds the command's own text and that of the scripts which it names.
	scripts trace.Scripts
	// The Effect has a Record only for the commands that run before kubelet's.
	trace.Effect
}

func newStep(t *target.Target, command unit.Command, isDependency bool) step {
	words := flags.Texts(command.Words)
	ownText := trace.Script{Origin: command.Origin, Text: strings.Join(words, " ")}
	return step{command, append(trace.ReadScripts(t, words...), ownText), trace.Effect{IsDependency: isDependency}}
}

// stepsBefore lists the commands of the services that the unit pulls in, and then its own commands before kubelet's.
func (l loaded) stepsBefore(t *target.Target, kubelet unit.Command) []step {
	var steps []step
	for _, name := range l.Listed(unit.PullingKeys...) {
		dependency, err := l.Index.Load(name.Text)
		if err != nil || dependency.Fragment == l.Fragment {
			continue
		}
		if slices.Contains(flags.Texts(dependency.Lists["After"]), unit.KubeletName) {
			continue
		}
		for _, command := range slices.Concat(dependency.Hooks, dependency.Commands) {
			steps = append(steps, newStep(t, command, true))
		}
	}
	for _, command := range slices.Concat(l.Hooks, l.Commands) {
		if command.Origin == kubelet.Origin && command.Program == kubelet.Program {
			break
		}
		steps = append(steps, newStep(t, command, false))
	}
	return steps
}

// names reports whether the step's text holds any of the needles, outside comments.
func (s step) names(needles ...string) bool {
	return slices.ContainsFunc(needles, func(needle string) bool {
		_, mentioned := s.scripts.Mention(needle)
		return mentioned
	})
}

func (l loaded) usesOwnSearchPath(command unit.Command) bool {
	return !path.IsAbs(command.Program) && l.Settings["ExecSearchPath"].Text != ""
}

// runsPrivileged reports whether a hook is exempt from the unit's user and sandbox.
func (l loaded) runsPrivileged(hook unit.Command) bool {
	return hook.IsPrivileged() || unit.IsTrue(l.Settings["PermissionsStartOnly"].Text)
}

// checkSteps looks for an earlier command that may change whether the flags arrive.
func (c *startCheck) checkSteps() {
	if !c.isIndirect && !unit.Mentions(c.main, flags.Variable) && !slices.ContainsFunc(c.steps, c.mayRerouteFlags) {
		return // The command never uses the flags, and nothing before it can change that.
	}
	for _, step := range c.steps {
		if c.threatOf(step) != "" {
			c.suspects = append(c.suspects, step)
		}
	}
	// One that is seen to write the file comes before those that only name it.
	if writer := slices.IndexFunc(c.suspects, c.writesFlagsFile); writer >= 0 {
		c.dependsOn(c.suspects[writer].Origin, "an earlier command that changes the flags file")
	}
	for _, step := range c.suspects {
		c.dependsOn(step.Origin, "%s", c.threatOf(step))
	}
}

// threatOf says in a phrase how a step may change whether the flags arrive, or returns "".
func (c *startCheck) threatOf(s step) string {
	folder := path.Dir(c.s.FlagsFile)
	switch {
	case s.names(path.Base(c.s.FlagsFile), flags.Variable):
		return "an earlier command that names the flags file or its variable"
	case s.IsDependency:
		// A dependency normally runs at boot, before kubeadm writes anything that it could disturb.
	case s.Changes(c.s.FlagsFile):
		return "an earlier command that may hide or empty " + folder
	case slices.ContainsFunc(c.filesThatReplaceFlags(), s.Changes):
		return "an earlier command that may change an environment file"
	}
	return ""
}

// filesThatReplaceFlags lists the other environment files that set the variable of kubeadm's flags.
func (c *startCheck) filesThatReplaceFlags() []string {
	var files []string
	for _, assigned := range c.Variables.History[flags.Variable] {
		if slices.Contains(c.Variables.Files, assigned.File) && !c.t.Files.Same(assigned.File, c.s.FlagsFile) {
			files = append(files, assigned.File)
		}
	}
	return files
}

// mayRerouteFlags reports whether a step could hand kubeadm's flags to a command that does not use their variable.
// To do so it must redefine the service, or copy them to a variable that the command does use.
func (c *startCheck) mayRerouteFlags(s step) bool {
	if s.names("daemon-reload") {
		return true
	}
	if len(c.main.Variables()) == 0 {
		return false
	}
	if s.IsUnreadable() || s.names("set-environment", "import-environment") {
		return true
	}
	return slices.ContainsFunc(c.EnvironmentFiles, func(file unit.EnvironmentFile) bool {
		if file.Text == c.s.FlagsFile {
			return s.names(path.Base(file.Text))
		}
		return s.Makes(file.Text)
	})
}
