package trace

import (
	"path"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Fails reports whether a command is certain to fail with the files that the image has today.
// If so, it also returns the paths that the command looked for in vain.
func Fails(t *target.Target, s spec.Spec, command shell.Launch) (missing []string, fails bool) {
	for range maxScriptDepth {
		if path.Base(command.Argv[0].Text) == "false" {
			return missing, true
		}
		call, isShell := shellCallOf(t, command.Argv[0], command.Argv[1:])
		if !isShell {
			break
		}
		sh, status := call.evaluate(t, s, command.Environment)
		if sh.Doubt.Text != "" {
			break
		}
		missing = append(missing, sh.Missing...)
		endsWithProgram := status == shell.Unsure && sh.Launch != nil && sh.Launch.At == sh.At()
		if !endsWithProgram {
			return missing, status == shell.Failure
		}
		command = *sh.Launch
	}
	return nil, false
}
