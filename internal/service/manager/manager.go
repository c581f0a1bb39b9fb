// Package manager is the interface that a service manager provides. Each manager
// is a package below this one, and is listed in package registry.
package manager

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Manager is one way of running kubelet as a service. It holds no state.
type Manager interface {
	Name() string
	Presence(t *target.Target) Presence
	// Desire says what should exist. It sees the target as it would be without our
	// earlier install, and must not change it.
	Desire(t *target.Target, s spec.Spec, agent Agent) (Desired, error)
	// Resolve says what does exist: what the service would do at its next start.
	Resolve(t *target.Target, s spec.Spec) (trace.Definition, error)
	Control(w *target.Writable) Controller
}

// Agent returns the program that a manager installs as the launcher, if it needs one.
type Agent func() ([]byte, error)

// Sharer is a Manager that edits files which others edit too.
type Sharer interface {
	// Withdraw takes our part out of them.
	Withdraw(t *target.Target) ([]resource.Item, error)
}

// Presence is how strong the signs are that a target has a manager.
type Presence int

// From weakest to strongest.
const (
	Impossible Presence = iota // on this operating system
	Unseen
	Configured // its folders exist
	Installed  // its programs exist
	InCharge   // it booted this machine
)

// Runs reports whether a manager is running this machine, and so can be asked to act.
func Runs(m Manager, t *target.Target) bool { return t.Booted && m.Presence(t) == InCharge }

// Desired is what an install brings about.
type Desired struct {
	// Owned things go in the ledger, and a removal puts back what was there.
	Owned []resource.Item
	// Shared things are taken back by Withdraw instead.
	Shared []resource.Item
}
