package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// step is a command that runs before kubelet, and the text behind it.
type step struct {
	unit.Command
	scripts      manager.Scripts
	isDependency bool
}

// stepsBefore lists the commands of the services that the unit pulls in, and its own before kubelet's.
func (l loaded) stepsBefore(g *guest.Guest, kubelet unit.Command) []step {
	var steps []step
	add := func(command unit.Command, isDependency bool) {
		words := flags.Texts(command.Words)
		scripts := append(manager.ReadScripts(g, words...), manager.Script{Origin: command.Origin, Text: strings.Join(words, " ")})
		steps = append(steps, step{command, scripts, isDependency})
	}
	for _, name := range slices.Concat(l.Lists["Wants"], l.Lists["Requires"], l.Lists["BindsTo"]) {
		dependency, err := l.index.Load(name.Text)
		if err != nil || dependency.Fragment == l.Fragment || slices.Contains(flags.Texts(dependency.Lists["After"]), unitName) {
			continue
		}
		for _, command := range slices.Concat(dependency.Hooks, dependency.Commands) {
			add(command, true)
		}
	}
	for _, command := range slices.Concat(l.Hooks, l.Commands) {
		if command.Origin == kubelet.Origin && command.Program == kubelet.Program {
			break
		}
		add(command, false)
	}
	return steps
}

// isWrittenBy reports whether a dependency may create a file. A hook cannot, since it needs the file to start.
func isWrittenBy(steps []step, file string) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.isDependency && s.names(file) })
}

func (s step) names(needles ...string) bool {
	return slices.ContainsFunc(needles, func(needle string) bool {
		_, mentioned := s.scripts.Mention(needle)
		return mentioned
	})
}

// unpredictable finds a setting that could change what kubelet gets in ways that
// files do not show. The word says what it is, and is empty if there is none.
func (l loaded) unpredictable(g *guest.Guest, s spec.Spec, program string, steps []step) flags.Word {
	doubt := func(at flags.Origin, what string) flags.Word { return flags.Word{Text: what, Origin: at} }
	if command := l.command(g); strings.Contains(command.Prefixes, "|") || !path.IsAbs(command.Program) && l.Settings["ExecSearchPath"].Text != "" {
		return doubt(command.Origin, "a shell or a search path")
	}
	if origin, found := l.sandboxed(g, program); found {
		return doubt(origin, "a sandbox setting that covers "+program)
	}
	for _, file := range l.EnvironmentFiles {
		if file.Computed || file.Text == l.environment.FaultFile && isWrittenBy(steps, file.Text) {
			return doubt(file.Origin, "an environment file that only the booted node has")
		}
	}
	for _, step := range steps {
		switch folder := path.Dir(s.FlagsFile); {
		case step.names(path.Base(s.FlagsFile), flags.Variable):
			return doubt(step.Origin, "an earlier command that names the flags file or its variable")
		case step.isDependency: // It normally runs at boot, before kubeadm writes anything.
		case step.Key == "ExecCondition":
			return doubt(step.Origin, "a condition")
		case step.names(folder+"/*") || step.scripts.Disturb(g, folder):
			return doubt(step.Origin, "an earlier command that may hide or empty "+folder)
		}
	}
	if dir := l.Settings["WorkingDirectory"]; path.IsAbs(dir.Text) && !g.Files.Exists(dir.Text) {
		return doubt(dir.Origin, "a working directory that does not exist yet")
	}
	if origin, found := l.unmetCondition(g, s); found {
		return doubt(origin, "a condition")
	}
	return flags.Word{}
}

// sandboxed finds a setting that shows the service another program at kubelet's path, or none.
func (l loaded) sandboxed(g *guest.Guest, program string) (flags.Origin, bool) {
	resolved, _ := g.Files.Resolve(program)
	covers := func(name string) bool {
		name = strings.TrimLeft(name, "-+")
		return g.Files.IsWithin(program, name) || g.Files.IsWithin(resolved, name)
	}
	for _, key := range []string{"RootDirectory", "RootImage", "ExtensionDirectories", "ExtensionImages"} {
		if setting := l.Settings[key]; setting.Text != "" {
			return setting.Origin, true
		}
	}
	if home := l.Settings["ProtectHome"]; (isTrue(home.Text) || home.Text == "tmpfs") && (covers("/home") || covers("/root")) {
		return home.Origin, true
	}
	for _, word := range slices.Concat(l.Lists["BindPaths"], l.Lists["BindReadOnlyPaths"], l.Lists["MountImages"]) {
		if parts := strings.Split(word.Text, ":"); len(parts) > 1 && parts[0] != parts[1] && covers(parts[1]) {
			return word.Origin, true
		}
	}
	hidden := slices.Concat(l.Lists["InaccessiblePaths"], l.Lists["TemporaryFileSystem"])
	if !slices.ContainsFunc(flags.Texts(l.Lists["ExecPaths"]), covers) {
		hidden = append(hidden, l.Lists["NoExecPaths"]...)
	}
	for _, word := range hidden {
		if name, _, _ := strings.Cut(word.Text, ":"); covers(name) {
			return word.Origin, true
		}
	}
	return flags.Origin{}, false
}

func (l loaded) conditions() []flags.Word {
	return slices.Concat(l.Lists["Condition"], l.Lists["Assert"])
}

// unmetCondition finds a condition that only the booted node can decide. Even a
// path that is missing now may be created at boot.
func (l loaded) unmetCondition(g *guest.Guest, s spec.Spec) (flags.Origin, bool) {
	atStart := []string{s.FlagsFile, guest.ConfigFile}
	if !g.Joined() {
		atStart = append(atStart, guest.JoinFiles...)
	}
	isMet := func(condition flags.Word) bool {
		test, operand, _ := strings.Cut(condition.Text, "=")
		name, negated := strings.CutPrefix(strings.TrimPrefix(operand, "|"), "!")
		return test == "PathExists" && (g.Files.Exists(name) || slices.Contains(atStart, name)) != negated
	}
	// Of those written with "|", one is enough.
	isAlternative := func(condition flags.Word) bool { return strings.Contains(condition.Text, "=|") }
	for _, list := range [][]flags.Word{l.Lists["Condition"], l.Lists["Assert"]} {
		oneIsMet := slices.ContainsFunc(list, func(condition flags.Word) bool { return isAlternative(condition) && isMet(condition) })
		for _, condition := range list {
			if !isMet(condition) && (!isAlternative(condition) || !oneIsMet) {
				return condition.Origin, true
			}
		}
	}
	return flags.Origin{}, false
}
