// Package trace follows a service's command to kubelet without running it: through
// scripts, kube-log-runner and our launcher. Every manager uses it.
package trace

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Reach is how far a definition can be followed.
type Reach int

// The values of Reach.
const (
	// Nothing would start. A finding says why.
	Nothing Reach = iota
	// Wrapper is a script or program whose doings only a live probe can show.
	Wrapper
	// Kubelet is started with exactly Args.
	Kubelet
)

// Definition is a service as its manager reads it.
type Definition struct {
	Manager string
	Exists  bool
	Reach   Reach
	// Origin is where the command is set.
	Origin pos.Origin
	// WhyUnknown says what makes it a Wrapper, if that is not a script or a program.
	WhyUnknown string
	// Program is kubelet, or the wrapper.
	Program string
	// Chain lists the programs that the start runs in turn, as far as they were followed.
	Chain []string
	// Args are kubelet's. For a wrapper they are the flags that its text mentions.
	Args []flags.Word
	// Mentioned are the flags in the text of a script, if some of its Args may stand for any of them.
	Mentioned []flags.Word
	// Passed are the arguments that the manager gives to a wrapper, if it expands variables itself.
	Passed []flags.Word
	// Kubelets lists the kubelet programs that the service might run.
	Kubelets []string
	// Inputs lists the files that are read at the start, and Logs those written.
	Inputs, Logs []string
	// Hooks is the text of the service's own commands and scripts that run before kubelet.
	Hooks Scripts
	// Dependencies is the text of the commands and scripts of the services that it pulls in.
	Dependencies Scripts
	// Effects says what each of those may change.
	Effects []Effect
	// JoinFiles lists those of target.JoinFiles that the start may look at.
	JoinFiles []string
	// Variables names the environment that would be lost with this definition.
	Variables []string
	// Environment holds the variables that the command inherits. A manager sets it before it calls Follow.
	Environment map[string]flags.Word
	// Folder is the command's working folder on Windows, and Arguments the rest of its command line as it is written.
	Folder, Arguments string
	// Changes is empty on Windows if a start changes nothing but through kubelet. Otherwise it is a clause such as
	// "C:\k\start.ps1:12 runs Start-Service".
	Changes string
	// Examined lists the paths that wrapper scripts source or test, whether or not they exist.
	Examined []string
	// Missing lists the paths that a wrapper script looked for in vain, if it ends without starting kubelet.
	Missing []string
	// ScriptDepth counts the wrapper scripts that Follow has gone through.
	ScriptDepth int
	// Scripted reports whether kubelet is reached through a script that we evaluated.
	Scripted bool
	// IsChild reports whether a wrapper stays as the service's main process, with kubelet as its child.
	IsChild bool
	// Killed means that the manager runs kubelet, but then fails the start. A live probe does not wait for that.
	Killed bool
	// KillRisks say why it might do so.
	KillRisks []finding.Finding
	// Launcher reports whether the service runs our launcher.
	Launcher bool
	// Cause explains why the flags file does not arrive, should that be so.
	Cause    finding.Finding
	Findings []finding.Finding
}

// Fail records why nothing would start.
func (d *Definition) Fail(fault finding.Finding) {
	d.Reach = Nothing
	d.Note(fault)
}

// Kill records why the manager would end kubelet soon after running it.
func (d *Definition) Kill(fault finding.Finding) {
	d.Killed = true
	d.Fail(fault)
}

// MayKill records something on which it depends whether the manager lets kubelet go on running.
func (d *Definition) MayKill(at pos.Origin, phrase, fix string) {
	d.KillRisks = append(d.KillRisks, finding.WrapperOpaque.
		At(at, "Whether %s lets kubelet go on running depends on %s.", d.Manager, phrase).Fixf("%s", fix))
}

// Note adds findings.
func (d *Definition) Note(findings ...finding.Finding) { d.Findings = append(d.Findings, findings...) }

// Reinstall is the fix that always works.
const Reinstall = "run kubeletsvc install (the kubelet provisioner, or the kubelet_service module)"

// Missing is the definition on a target with no kubelet service.
func Missing(manager string) Definition {
	d := Definition{Manager: manager}
	d.Fail(finding.ServiceMissing.At(pos.Origin{},
		"There is no service named kubelet, so kubeadm has nothing to start.").
		Lacking(finding.KubeletService).Fixf("To create it, %s.", Reinstall))
	return d
}
