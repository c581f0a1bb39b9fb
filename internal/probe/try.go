package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// Outcome is what one start showed.
type Outcome struct {
	// Argv is nil if the recorder never ran.
	Argv []string
	// Failure is the manager's word that the start failed. With neither, time ran out.
	Failure string
}

// TryCanary starts the service on a canary's file, and stops it again.
func (p *Probe) TryCanary(content []byte) (Outcome, error) {
	if err := p.g.Files.WriteFile(p.flagsFile, content, 0o644); err != nil {
		return Outcome{}, err
	}
	return p.try()
}

// TryOwnFile does so on the guest's own flags file. No canary can follow.
func (p *Probe) TryOwnFile() (Outcome, error) {
	if err := (swap{Path: p.flagsFile, Restore: true, Existed: true, thisRun: true}).Apply(p.g); err != nil {
		return Outcome{}, err
	}
	return p.try()
}

func (p *Probe) try() (Outcome, error) {
	began := time.Now()
	outcome, err := p.start().await()
	if outcome.Argv != nil && p.patience == firstPatience {
		p.patience = leastPatience + 3*time.Since(began)
	}
	if err == nil {
		err = fault.Point()
	}
	return outcome, errors.Join(err, p.stop())
}

// stop outwaits the processes, because a service is Stopped before they have written their last.
func (p *Probe) stop() error {
	err := errors.Join(p.control.Stop(guest.Service), p.g.Files.Remove(recordPath(p.g)))
	process.Await(context.TODO(), leastPatience, func() bool {
		recorders, _ := process.Find(p.kubelet)
		ours, _ := process.Find(p.g.Files.Executable(version.Program))
		return len(recorders) == 0 && !slices.ContainsFunc(ours, func(other process.Process) bool { return slices.Index(other.Args, launcher.Command) == 0 })
	})
	return err
}
