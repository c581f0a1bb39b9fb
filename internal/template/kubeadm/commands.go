package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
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
	// ChangesKubeadm is a change to kubeadm's own configuration, which holds the template's nodeRegistration.
	ChangesKubeadm
	ChangesPrograms
	ChangesSwap
	ChangesRuntime
	// ChangesAnyFile marks a command that writes files whose names we cannot tell.
	ChangesAnyFile
	// Unrecognised marks a tool that we do not know, and whose arguments do not point at kubelet.
	Unrecognised
	// ChangesAnything is the effect of code that we cannot read, such as a script of the image.
	ChangesAnything = Unrecognised<<1 - 1
)

// String lists the effects for a sentence, as in "kubelet's service, swap".
func (e Effect) String() string {
	if e == ChangesAnything {
		return "anything"
	}
	var names []string
	for bit, name := range []string{
		"kubelet's service", "whether kubelet starts at boot", "kubelet's flags", "kubelet's configuration",
		"kubeadm's configuration", "kubelet's programs", "swap", "the container runtime", "other files",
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
	swap  swapChange
	// kubeadmEdits has an item for each change to kubeadm's configuration. It is sed's script, or "" for any other.
	kubeadmEdits []string
}

// AfterKubeadm reports whether the command comes too late for kubelet's first start.
func (c Command) AfterKubeadm() bool { return c.List == "postKubeadmCommands" }

// Harmless reports whether the command leaves kubelet alone. It may still write a file that a flag names.
func (c Command) Harmless() bool { return c.Effects == 0 }

// MayWrite reports whether the command names the file or folder as one that it creates or changes.
func (c Command) MayWrite(path string) bool {
	isBelow := func(made string) bool { return c.style.IsWithin(made, path) }
	overlaps := func(written string) bool { return isBelow(written) || c.style.IsWithin(path, written) }
	return slices.ContainsFunc(c.Writes, overlaps) || slices.ContainsFunc(c.Creates, isBelow)
}

var scriptWord = lazy.Regexp(`[A-Za-z][\w-]{2,}`)

// MayEdit reports whether the command may change an item of kubeletExtraArgs in kubeadm's configuration. Templates
// often edit other parts of it with sed, so a script counts only if it has a word of the item or of its place.
func (c Command) MayEdit(argument Argument) bool {
	isNear := func(word string) bool {
		return strings.Contains(argument.String(), word) || strings.Contains(word, argument.Name) ||
			word == "kubeletExtraArgs" || word == "nodeRegistration"
	}
	return slices.ContainsFunc(c.kubeadmEdits, func(script string) bool {
		words := scriptWord().FindAllString(script, -1)
		return len(words) == 0 || slices.ContainsFunc(words, isNear)
	})
}

var (
	kubeletAtBoot = lazy.Regexp(
		`(?:extensions|sysext)\S*/(?:kubernetes|kubelet)[^/\s]*\.raw|path: *\S*bin/kubelet["']?\s`)
	// nearKubelet finds the parts of an Ignition configuration that may matter to kubelet.
	nearKubelet = lazy.Regexp(`(?:path|name)"?: *\S*(?:kubelet|kubernetes/)`)
	nearRuntime = lazy.Regexp(`(?:path|name)"?: *\S*(?:containerd|crio|docker)`)
	nearSwap    = lazy.Regexp(`(?:path|name)"?: *\S*swap`)
)

var commandLists = []string{"bootCommands", "preKubeadmCommands", "postKubeadmCommands"}

func (p *predictor) classifyCommands() {
	scripts := map[string]*Command{}
	p.folders = []string{"/"}
	p.functions = map[string]bool{}
	for _, name := range commandLists {
		commands := p.object.spec.Get(name)
		items := commands.List()
		if placeholder.Is(commands) {
			items = []*yamltree.Node{commands}
		} else {
			p.findings.expect(commands, yamltree.List, name)
		}
		for _, item := range items {
			c := classifier{predictor: p, scripts: scripts}
			c.Command = Command{List: name, Origin: item.Origin, style: p.machine.style()}
			if item.Is(yamltree.Scalar) {
				c.script(p.hidden.HideInFile(item.Text, p.object.unrendered), p.machine.OS == Windows)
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
		if kubeletAtBoot().MatchString(file.Path) {
			p.BringsKubelet = &file.Origin
		}
	}
	config := p.object.spec.Get("ignition", "containerLinuxConfig", "additionalConfig")
	originOf := func(pattern lazy.Pattern) *Origin {
		match := pattern().FindStringIndex(config.Str())
		if match == nil {
			return nil
		}
		origin := spanOf(config).locate(strings.Count(config.Text[:match[0]], "\n") + 1)
		return &origin
	}
	add := func(origin *Origin, effects Effect) {
		if origin != nil {
			ignition := Command{List: "ignition", Origin: *origin, Program: "ignition", Effects: effects}
			p.Commands = slices.Insert(p.Commands, 0, ignition)
		}
	}
	p.BringsKubelet = cmp.Or(originOf(kubeletAtBoot), p.BringsKubelet)
	add(originOf(nearSwap), ChangesSwap)
	add(originOf(nearRuntime), ChangesRuntime)
	add(cmp.Or(originOf(kubeletAtBoot), originOf(nearKubelet)), ChangesAnything)
}
