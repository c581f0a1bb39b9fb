package trace

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// followLauncher works out the command line that our launcher would give kubelet.
func (d *Definition) followLauncher(t *target.Target, s spec.Spec, settingsPath string) error {
	d.Launcher = true
	d.Inputs = append(d.Inputs, settingsPath)
	content, err := t.Files.ReadFile(settingsPath)
	if err != nil && !tree.IsAbsent(err) {
		return err
	}
	var settings launcher.Settings
	if err == nil {
		settings, err = launcher.ParseSettings(content)
	}
	if err != nil {
		d.Fail(finding.ServiceBroken.
			At(pos.Origin{File: settingsPath}, "The launcher cannot use its settings: %v.", err).
			Fixf("To write them again, %s.", Reinstall))
		return nil
	}
	originOf := func(key string) pos.Origin {
		return pos.Origin{File: settingsPath, Line: text.LineOf(string(content), `"`+key+`":`)}
	}
	d.Inputs = append(d.Inputs, settings.FlagsFile)
	d.Logs = append(d.Logs, settings.Log.Path)
	d.Cause = finding.FlagsLost.
		At(originOf("flags_file"), "The launcher reads %s, not %s.", settings.FlagsFile, s.FlagsFile).
		Fixf("Use the same flags_file as the install did, or %s.", Reinstall)

	var file flags.File
	written, err := t.Files.ReadFile(settings.FlagsFile)
	if err == nil {
		file, err = flags.ParseFile(written)
	}
	// An absent file counts as an empty one, because kubeadm has yet to write it.
	if err != nil && !tree.IsAbsent(err) {
		d.Fail(finding.FlagsFileUnreadable.
			At(pos.Origin{File: settings.FlagsFile},
				"The launcher will not start kubelet on this file: %v.", err).
			Fixf("Correct the file, or have kubeadm write it again."))
		return nil
	}
	d.Program = settings.Kubelet
	d.Chain = append(d.Chain, d.Program)
	if !t.Files.IsExecutable(d.Program) {
		d.Fail(kubeletMissing(t, originOf("kubelet"), "launcher", d.Program))
		return nil
	}
	words := flags.Words(pos.Origin{File: settings.FlagsFile, Line: file.Line}, settings.Args(file.Args)...)
	setListOrigins(words[:len(settings.DefaultArgs)], originOf("default_args"))
	setListOrigins(words[len(words)-len(settings.ExtraArgs):], originOf("extra_args"))
	s.KubeletPath = settings.Kubelet
	d.addEnvironment(settings.Environment, originOf("environment"))
	d.arrive(t, s, words)
	return nil
}

// setListOrigins points each word at its own line. The settings file has one item on each line after the list's key.
func setListOrigins(words []flags.Word, key pos.Origin) {
	for i := range words {
		words[i].Origin = pos.Origin{File: key.File, Line: key.Line + 1 + i}
	}
}

// isOurProgram recognises any build of kubeletsvc. The ledger cannot do that, because
// users copy and upgrade the program themselves, and it is also their command-line tool.
func isOurProgram(t *target.Target, program string) bool {
	return !isScript(t, program) && t.Files.Contains(program, version.Signature)
}
