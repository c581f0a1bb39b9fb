// Package manager is what a service manager must provide, and what several of
// them share. Each one is a package below this, registered in package all.
package manager

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Manager is one way of running kubelet as a service. It holds no state.
type Manager interface {
	Name() string
	Presence(g *guest.Guest) Presence
	// Desire says what should exist. It sees the guest as it would be without our
	// earlier install, and must not change it.
	Desire(g *guest.Guest, s spec.Spec) (Desired, error)
	// Resolve says what does exist: what the service would do at its next start.
	Resolve(g *guest.Guest, s spec.Spec) (Definition, error)
	Control(w *target.Writable) Controller
}

// Sharer is a Manager that edits files which others edit too.
type Sharer interface {
	// Withdraw takes our part out of them.
	Withdraw(g *guest.Guest) ([]plan.Item, error)
}

// Presence is how strong the signs are that a guest has a manager.
type Presence int

// From weakest to strongest.
const (
	Impossible Presence = iota // on this operating system
	Unseen
	Configured // its folders exist
	Installed  // its programs exist
	InCharge   // it booted this guest
)

// Runs reports whether a manager is running this guest, and so can be asked to act.
func Runs(m Manager, g *guest.Guest) bool { return g.Booted && m.Presence(g) == InCharge }

// Desired is what an install brings about.
type Desired struct {
	// Owned things go in the ledger, and a removal puts back what was there.
	Owned []plan.Item
	// Shared things are taken back by Withdraw instead.
	Shared []plan.Item
}

// Reach is how far a definition can be followed.
type Reach int

// The reaches.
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
	Origin flags.Origin
	// Doubt says what makes it a Wrapper, if that is not a script or a program.
	Doubt string
	// Program is kubelet, or the wrapper.
	Program string
	// Args are kubelet's. For a wrapper they are the flags that its text mentions.
	Args []flags.Word
	// Kubelets lists the kubelet programs that the service might run.
	Kubelets []string
	// Inputs lists the files that are read at the start, and Logs those written.
	Inputs, Logs []string
	// Hooks is the text of the commands and scripts that run before kubelet.
	Hooks Scripts
	// JoinFiles lists those of guest.JoinFiles that the start may look at.
	JoinFiles []string
	// Variables names the environment that would be lost with this definition.
	Variables []string
	// Environment holds the variables that the command inherits. A manager sets it before it calls Follow.
	Environment map[string]flags.Word
	// Examined lists the paths that wrapper scripts source or test, whether or not they exist.
	Examined []string
	// ScriptDepth counts the wrapper scripts that Follow has gone through.
	ScriptDepth int
	// Scripted reports whether kubelet is reached through a shell script that we evaluated.
	Scripted bool
	// Launcher reports whether the service runs our launcher.
	Launcher bool
	// Cause explains why the flags file does not arrive, should that be so.
	Cause    report.Finding
	Findings []report.Finding
}

// Fail records why nothing would start.
func (d *Definition) Fail(finding report.Finding) {
	d.Reach, d.Findings = Nothing, append(d.Findings, finding)
}

// Note adds findings.
func (d *Definition) Note(findings ...report.Finding) { d.Findings = append(d.Findings, findings...) }

// Reinstall is the fix that always works.
const Reinstall = "run kubeletsvc install (the kubelet provisioner, or the kubelet_service module)"

// Missing is the definition on a guest with no kubelet service.
func Missing(manager string) Definition {
	d := Definition{Manager: manager}
	d.Fail(report.ServiceMissing.Errorf(flags.Origin{}, "There is no service named kubelet, so kubeadm has nothing to start.").
		Fixf("To create it, %s.", Reinstall))
	return d
}
