package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/powershell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// followWindowsScript is followScript for PowerShell and cmd. It also sets d.Changes.
func (d *Definition) followWindowsScript(t *target.Target, s spec.Spec, args []flags.Word) bool {
	d.Changes = fmt.Sprintf("the service runs %s, which we cannot read", d.Program)
	if !powershell.Runs(t.Files.Style, d.Program) {
		return false
	}
	start := powershell.Follow(script.NewMachine(t.Overlay()), d.windowsService(t, s, args))
	followed := *d
	followed.ScriptDepth++
	followed.Scripted = true
	followed.IsChild = true
	followed.Inputs = slices.Concat(d.Inputs, start.Read)
	followed.Changes = ""
	followed.Cause = blameScript(t, s, start)
	if start.Launch == nil {
		followed.wrapCommand(t, args)
		followed.Missing = start.Missing
		followed.Fail(neverLaunches(d, start))
	} else if followed.Follow(t, s, start.Launch.Argv[0].Text, start.Launch.Argv[1:]) != nil {
		return false
	}
	if change := start.Change; change.Text != "" {
		followed.Changes = fmt.Sprintf("%s %s", change.Origin, change.Text)
	}
	if unknown := followed.whatIsUnknown(t, s, start); unknown.Text != "" || followed.Reach == Wrapper {
		d.Changes = followed.Changes
		d.Inputs = followed.Inputs
		d.Cause = followed.Cause
		if unknown.Text != "" {
			d.WhyUnknown = fmt.Sprintf("%s (%s)", unknown.Text, unknown.Origin)
		}
		return false
	}
	if start.Launch != nil && (start.Launch.FirstOpen > 0 || start.Unknown.Text != "") {
		followed.Mentioned = ReadScripts(t, start.Read...).Flags()
	}
	*d = followed
	return true
}

func (d *Definition) windowsService(t *target.Target, s spec.Spec, args []flags.Word) powershell.Service {
	service := powershell.Service{
		At: d.Origin, Program: d.Program, Folder: d.Folder, Environment: d.Environment,
		Arguments: quote.WindowsArgs(flags.Texts(args)...),
	}
	if len(d.Chain) == 1 {
		service.Arguments = d.Arguments
	}
	service.IsKubelet = func(program string) bool {
		name := t.Files.Program(program)
		isGiven := s.KubeletPath != "" && t.Files.Same(program, s.KubeletPath)
		isNamed := slices.Contains([]string{"kubelet", "kube-log-runner", version.Program}, name)
		return (isGiven || isNamed || movedKubelet().MatchString(name)) && !scriptSuffix().MatchString(program)
	}
	service.IsUnsettled = func(path string) bool {
		isIt := func(name string) bool { return t.Files.Equal(name, path) }
		isIn := func(name string) bool { return t.Files.IsWithin(name, path) }
		return slices.ContainsFunc(writtenByJoin, isIn) && !t.Files.Exists(path) ||
			slices.ContainsFunc(changedByJoin, isIt) && !t.Files.Exists(target.Kubeconfig)
	}
	return service
}

// whatIsUnknown returns what keeps a script from being judged, or nothing. d has been followed past the script.
func (d *Definition) whatIsUnknown(t *target.Target, s spec.Spec, start powershell.Start) flags.Word {
	if start.Launch == nil {
		return start.Unknown
	}
	// However little we know of its other values, a script cannot pass on flags that it never sees.
	if !start.MayReadAnything && !readsFlags(t, s, start) && !d.Launcher {
		return flags.Word{}
	}
	if start.Unknown.Text != "" {
		return start.Unknown
	}
	needed := slices.Concat(d.Inputs, d.Chain, []string{s.FlagsFile})
	for _, path := range start.Written {
		isNeeded := func(name string) bool { return t.Files.IsWithin(name, path) }
		if slices.ContainsFunc(needed, isNeeded) || script.IsComputed(path) && !strings.HasSuffix(path, ".log") {
			return flags.Word{Text: "a script that may change a file which the start needs", Origin: start.Launch.At}
		}
	}
	argv := start.Launch.Argv
	if open := start.Launch.FirstOpen; open > 0 && (d.Launcher || lacksFlags(t, s, argv[:open])) {
		return flags.Word{Text: "an argument that only the booted machine knows", Origin: argv[open].Origin}
	}
	return flags.Word{}
}

func readsFlags(t *target.Target, s spec.Spec, start powershell.Start) bool {
	return slices.ContainsFunc(start.Read, func(name string) bool { return t.Files.Same(name, s.FlagsFile) })
}

// blameScript explains how a script would lose the flags.
func blameScript(t *target.Target, s spec.Spec, start powershell.Start) finding.Finding {
	at := start.Unknown.Origin
	if start.Launch != nil {
		at = start.Launch.At
	}
	cause := finding.FlagsLost.At(at, "The script starts kubelet without reading %s.", s.FlagsFile)
	switch {
	case readsFlags(t, s, start):
		cause = finding.FlagsLost.At(at, "The script reads %s, but its flags do not come through to kubelet.", s.FlagsFile)
	case len(start.Missing) > 0:
		cause.Message = cause.Message.Then("It looks for %s, which does not exist.", start.Missing[0])
	case start.Unknown.Text != "" && start.MayReadAnything:
		cause = finding.FlagsLost.At(at, "The flags in %s do not come through the script to kubelet.", s.FlagsFile)
	}
	return cause.Fixf(FixWithLauncher)
}

// FixWithLauncher is the fix for a Windows service that loses the flags.
const FixWithLauncher = "To repair it in place with a launcher that reads the file at each start, " + Reinstall + "."

func neverLaunches(d *Definition, start powershell.Start) finding.Finding {
	at := d.Origin
	if len(start.Read) > 0 {
		at.File = start.Read[0]
	}
	fault := finding.ServiceBroken.At(at, "The script ends without starting kubelet.")
	if failure := start.Failure; failure.Text != "" {
		fault = finding.ServiceBroken.At(cmp.Or(failure.Origin, at), "kubelet is never started, because %s.", failure.Text)
	}
	for _, path := range start.Missing {
		fault = fault.Lacking(finding.File(path))
	}
	return fault.Fixf("Put that right, or %s.", Reinstall)
}
