package probe

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// scriptsThatMayWrite returns the hooks, and the dependencies that have to do with kubelet's
// files. Such a dependency is undone as a whole, so that it does its work again on the node.
func (p *probe) scriptsThatMayWrite() trace.Scripts {
	scripts := slices.Concat(p.Definition.Hooks, p.Definition.LaterHooks)
	for _, script := range p.Definition.Dependencies {
		if isKubernetesPath(script.Text) {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

var redirection = lazy.Regexp(`>[ \t]*["']?(/[\w./@+-]+)(?:["'\s;&|)]|$)`)

// plainlyWritten lists the files and folders that a script names as ones that it writes,
// moves or deletes. It leaves out the logs, to which others write as well.
func (p *probe) plainlyWritten(script string) []string {
	script = withPathVariables(script)
	var paths []string
	for _, match := range redirection().FindAllStringSubmatch(script, -1) {
		paths = append(paths, match[1])
	}
	// A unit's command has lost its quotes and no longer parses as shell, so the text is only cut at separators.
	for _, command := range strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(";&|<>\n", r) }) {
		if strings.HasPrefix(strings.TrimSpace(command), "#") {
			continue
		}
		words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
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

var pathAssignment = lazy.Regexp(`\b([A-Za-z_]\w*)=["']?(/[\w./@+-]+)(?:["'\s;]|$)`)

// withPathVariables fills in the variables to which a script assigns a plain path.
func withPathVariables(script string) string {
	paths := map[string]string{}
	for _, match := range pathAssignment().FindAllStringSubmatch(script, -1) {
		paths[match[1]] = match[2]
	}
	return os.Expand(script, func(name string) string { return cmp.Or(paths[name], "${"+name+"}") })
}

// namedByHooks returns the words of the scripts that the start runs, each without a final slash.
func (p *probe) namedByHooks() map[string]bool {
	scripts := slices.Concat(p.scriptsThatMayWrite(), trace.ReadScripts(p.w.Target, p.Definition.Inputs...))
	named := map[string]bool{}
	for _, script := range scripts {
		for _, word := range words(strings.ReplaceAll(withPathVariables(script.Text), "\n", " ")) {
			// Of a path with an unknown part, the folder before that part is named.
			word, _, _ = strings.Cut(word, "$")
			named[strings.TrimSuffix(word, "/")] = true
		}
	}
	return named
}
