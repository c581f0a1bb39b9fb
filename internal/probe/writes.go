package probe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/trace"
)

// scriptsThatMayWrite returns the hooks, and the dependencies that have to do with kubelet's
// files. Such a dependency is undone as a whole, so that it does its work again on the node.
func (p *probe) scriptsThatMayWrite() trace.Scripts {
	scripts := slices.Clone(p.Definition.Hooks)
	for _, script := range p.Definition.Dependencies {
		if isKubernetesPath(script.Text) {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

var redirection = regexp.MustCompile(`>[ \t]*["']?(/[\w./@+-]+)(?:["'\s;&|)]|$)`)

// plainlyWritten lists the files and folders that a script names as ones that it writes,
// moves or deletes. It leaves out the logs, to which others write as well.
func (p *probe) plainlyWritten(script string) []string {
	var paths []string
	for _, match := range redirection.FindAllStringSubmatch(script, -1) {
		paths = append(paths, match[1])
	}
	commands, _ := shell.Commands(script) // Text that is not shell has only its redirections.
	for _, words := range commands {
		// The program need not come first, as after sudo or "sh -c".
		for i, word := range words {
			paths = append(paths, p.operandsWritten(p.w.Files.Program(word), words[i+1:])...)
		}
	}
	return slices.DeleteFunc(paths, func(name string) bool {
		return strings.ContainsAny(name, "$ ") || p.w.Files.IsWithin(name, "/var/log")
	})
}

func (p *probe) operandsWritten(program string, args []string) []string {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(operands) == 0 {
		return nil
	}
	switch program {
	case "rm", "touch", "tee":
		return operands
	case "mv":
		// A last operand that is a folder is only moved into, and may be as large as /usr/bin.
		last := len(operands) - 1
		return slices.Concat(operands[:last], slices.DeleteFunc(operands[last:], p.isFolderOrLarge))
	case "cp", "ln":
		// A copy's source is included so that a copy with an old time is not taken for a moved file.
		return slices.DeleteFunc(operands, p.isFolderOrLarge)
	}
	return nil
}

// runsOthersCode reports whether a start runs anything but our own files and the container runtime.
func (p *probe) runsOthersCode(footprint manager.Footprint) bool {
	d := p.Definition
	isUsual := regexp.MustCompile(`^(containerd|crio|docker)\b|^network|wait-online`)
	return len(p.scriptsThatMayWrite()) > 0 || d.Reach != trace.Kubelet || d.Scripted && !d.Launcher ||
		slices.ContainsFunc(d.Inputs, func(name string) bool { return strings.Contains(name, "/conf.d/") }) ||
		slices.ContainsFunc(footprint.Idle, func(idle manager.IdleService) bool { return !isUsual.MatchString(idle.Name) })
}
