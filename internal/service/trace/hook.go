package trace

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Fails reports whether a command is certain to fail with the files that the image has today.
// If so, it also returns the paths that the command looked for in vain.
func Fails(t *target.Target, s spec.Spec, command shell.Launch) (missing []string, fails bool) {
	for range maxScriptDepth {
		argv := flags.Texts(command.Argv)
		if path.Base(argv[0]) == "false" {
			return missing, true
		}
		required := RequirementsOf(t, argv, command.Environment["PATH"].Text, true)
		if required.Missing != "" {
			return append(missing, required.Missing), true
		}
		if required.Flaw != "" {
			return missing, true
		}
		call, isShell := shellCallOf(t, command.Argv[0], command.Argv[1:])
		if !isShell {
			break
		}
		sh, status := call.evaluate(t, s, command.Environment)
		missing = append(missing, sh.Missing...)
		isFollowed := sh.WhyUnknown.Text == ""
		endsWithProgram := isFollowed && status == shell.Unsure && sh.Launch != nil && sh.Launch.At == sh.At()
		switch {
		case isFollowed && status == shell.Failure:
			return missing, true
		case endsWithProgram, sh.Launch != nil && sh.Launch.MustSucceed:
			command = *sh.Launch
			// The script may have made the program that it goes on to run.
			if resolved, _ := t.Files.Resolve(command.Argv[0].Text); slices.Contains(sh.Changed(), resolved) {
				return nil, false
			}
		default:
			return nil, shell.HasSyntaxError(call.script.Text)
		}
	}
	return nil, false
}
