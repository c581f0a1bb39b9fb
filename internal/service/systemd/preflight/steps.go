package preflight

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// commandText is what unit.TextOf returns.
type commandText trace.Scripts

// names reports whether the text holds any of the needles, outside comments.
func (text commandText) names(needles ...string) bool {
	return slices.ContainsFunc(needles, func(needle string) bool {
		_, mentioned := trace.Scripts(text).Mention(needle)
		return mentioned
	})
}

// step is a command that runs before kubelet.
type step struct {
	unit.Command
	commandText
	trace.Effect
}

// findSteps lists the commands of the services that the unit pulls in, and then its own commands before kubelet's.
func (c *startCheck) findSteps() {
	for _, name := range c.Listed(unit.PullingKeys...) {
		dependency, err := c.Index.Load(name.Text)
		if err != nil || dependency.Fragment == c.Fragment ||
			slices.Contains(flags.Texts(dependency.Lists["After"]), unit.KubeletName) {
			continue
		}
		for _, command := range slices.Concat(dependency.Hooks, dependency.Commands) {
			c.d.Dependencies = append(c.d.Dependencies, c.addStep(command, variablesOf(dependency, command), true)...)
		}
	}
	for _, command := range slices.Concat(c.Hooks, c.Commands) {
		if command.Origin == c.Main.Origin && command.Program == c.Main.Program {
			break
		}
		c.d.Hooks = append(c.d.Hooks, c.addStep(command, c.Variables, false)...)
	}
}

// variablesOf reads another service's environment only for a command that names a variable, since its files may hold
// secrets. A script takes any variable that it is not given for unknown.
func variablesOf(service *unit.Service, command unit.Command) unit.Environment {
	if len(command.Variables()) == 0 {
		return unit.Environment{}
	}
	variables, _ := service.LoadEnvironment() // After an error it has those that were read so far.
	return variables
}

func (c *startCheck) addStep(command unit.Command, variables unit.Environment, isDependency bool) commandText {
	added := step{command, commandText(unit.TextOf(c.t, command)), trace.EffectOf(c.t, c.launchOf(command, variables))}
	added.IsDependency = isDependency
	c.steps = append(c.steps, added)
	c.d.Effects = append(c.d.Effects, added.Effect)
	return added.commandText
}

// checkSteps looks for an earlier command that may change whether the flags arrive.
func (c *startCheck) checkSteps() {
	// A script or our launcher may use what the command does not name.
	isIndirect := c.d.Scripted || c.d.Launcher || c.d.Reach == trace.Wrapper
	if !isIndirect && !c.Main.Mentions(flags.Variable) && !slices.ContainsFunc(c.steps, c.mayRerouteFlags) {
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
	if len(c.Main.Variables()) == 0 {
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

// blameStep puts the loss of the flags down to an earlier command, if that is the likelier cause.
func (c *startCheck) blameStep() {
	if c.unknown.Text == "" || !c.wouldPassFlags() {
		return
	}
	const fix = "Make it leave %s alone. Your own flags belong in %s."
	writer := slices.IndexFunc(c.suspects, c.writesFlagsFile)
	switch {
	case writer >= 0:
		c.d.Cause = finding.FlagsLost.At(c.suspects[writer].Origin,
			"This command runs before kubelet and changes %s.", c.s.FlagsFile).
			Fixf(fix, c.s.FlagsFile, unit.ExtraArgsVariable)
	case c.d.Reach != trace.Kubelet:
		// A wrapper that we cannot follow stays the likelier cause.
	case len(c.suspects) > 0:
		const message = "The unit passes the flags on, but this command runs before kubelet and may change or hide them."
		c.d.Cause = finding.FlagsLost.At(c.suspects[0].Origin, message).Fixf(fix, c.s.FlagsFile, unit.ExtraArgsVariable)
	default:
		c.d.Cause = finding.FlagsLost.At(c.d.Origin, "The unit passes the flags on, but they do not arrive.").
			Fixf("Look for something that runs before kubelet and changes its files.")
	}
}

func (c *startCheck) writesFlagsFile(s step) bool { return s.Changes(c.s.FlagsFile) }

// wouldPassFlags reports whether the definition itself is not known to lose the flags.
func (c *startCheck) wouldPassFlags() bool {
	if c.d.Reach != trace.Kubelet {
		return true
	}
	content, _ := c.t.Files.ReadFile(c.s.FlagsFile)
	file, _ := flags.ParseFile(content)
	return !slices.ContainsFunc(flags.Missing(file.Args, flags.Texts(c.d.Args)), flags.IsPlain)
}
