package kubeadm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Effect is a set of things that a command may change.
type Effect uint16

// The effects.
const (
	ChangesService Effect = 1 << iota
	// EnablesService is a change to no more than whether the service starts.
	EnablesService
	ChangesFlags
	ChangesConfig
	ChangesPrograms
	ChangesSwap
	ChangesRuntime
	// ChangesAnyFile marks a command that writes files whose names we cannot tell.
	ChangesAnyFile
	// ChangesAnything is the effect of a command that we do not understand.
	ChangesAnything = ChangesAnyFile<<1 - 1
)

// String lists the effects for a sentence, as in "kubelet's service, swap".
func (e Effect) String() string {
	if e == ChangesAnything {
		return "anything"
	}
	var names []string
	for bit, name := range []string{
		"kubelet's service", "whether kubelet starts at boot", "kubelet's flags", "kubelet's configuration",
		"kubelet's programs", "swap", "the container runtime", "any file",
	} {
		if e&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Command is what we can tell about a command without running it. It lacks the text, which may hold secrets.
type Command struct {
	// List is bootCommands, preKubeadmCommands, postKubeadmCommands or ignition.
	List   string
	Origin Origin
	// Program is the first program that has an effect, or else the first of all. It may be empty.
	Program string
	Effects Effect
	// Writes lists the files and folders whose content the command may change, and Creates the empty folders it makes.
	Writes, Creates []string
	// NSSM is how the command, or a script of the template that it runs, names nssm. It is empty if it calls none.
	NSSM string

	style tree.Style
}

// AfterKubeadm reports whether the command comes too late for kubelet's first start.
func (c Command) AfterKubeadm() bool { return c.List == "postKubeadmCommands" }

// Harmless reports whether the command leaves kubelet alone. It may still write a file that a flag names.
func (c Command) Harmless() bool { return c.Effects == 0 }

// MayWrite reports whether the command may create or change the file or folder.
func (c Command) MayWrite(path string) bool {
	isBelow := func(made string) bool { return c.style.IsWithin(made, path) }
	overlaps := func(written string) bool { return isBelow(written) || c.style.IsWithin(path, written) }
	return c.Effects&ChangesAnyFile != 0 || slices.ContainsFunc(c.Writes, overlaps) ||
		slices.ContainsFunc(c.Creates, isBelow)
}

var (
	kubeletAtBoot = regexp.MustCompile(
		`(?:extensions|sysext)\S*/(?:kubernetes|kubelet)[^/\s]*\.raw|path: *\S*bin/kubelet["']?\s`)
	// nearKubelet finds the parts of an Ignition configuration that may matter to kubelet.
	nearKubelet = regexp.MustCompile(`(?:path|name)"?: *\S*(?:kubelet|kubernetes/|containerd|crio|swap)`)
)

var commandLists = []string{"bootCommands", "preKubeadmCommands", "postKubeadmCommands"}

func (p *predictor) classifyCommands() {
	scripts := map[string]*Command{}
	for _, name := range commandLists {
		commands := p.object.spec.get(name)
		items := commands.list()
		if commands.isUnknown() {
			items = []*value{commands}
		} else {
			p.notes.expect(commands, list, name)
		}
		for _, item := range items {
			c := classifier{predictor: p, scripts: scripts}
			c.Command = Command{List: name, Origin: item.origin, style: p.machine.style()}
			if item.is(scalar) {
				c.script(p.hidden.hideInFile(item.text, p.object.unrendered), p.machine.OS == Windows)
			} else {
				c.Effects = ChangesAnything
			}
			c.Program = p.AsWritten(c.Program)
			p.Commands = append(p.Commands, c.Command)
		}
	}
	p.classifyIgnition()
}

func (p *predictor) classifyIgnition() {
	for _, file := range p.Files {
		if kubeletAtBoot.MatchString(file.Path) {
			p.BringsKubelet = &file.Origin
		}
	}
	config := p.object.spec.get("ignition", "containerLinuxConfig", "additionalConfig")
	originOf := func(pattern *regexp.Regexp) *Origin {
		match := pattern.FindStringIndex(config.str())
		if match == nil {
			return nil
		}
		origin := spanOf(config).locate(strings.Count(config.text[:match[0]], "\n") + 1)
		return &origin
	}
	origin := originOf(kubeletAtBoot)
	if origin != nil {
		p.BringsKubelet = origin
	} else {
		origin = originOf(nearKubelet)
	}
	if origin != nil {
		ignition := Command{List: "ignition", Origin: *origin, Program: "ignition", Effects: ChangesAnything}
		p.Commands = slices.Insert(p.Commands, 0, ignition)
	}
}
