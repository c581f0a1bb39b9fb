package engine

import (
	"context"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
)

// apply makes a plan's changes. They stay only if the journal is then committed.
func (r *run) apply(ctx context.Context, p *plan.Plan) error {
	if err := r.journal.Apply(ctx, p.Changes...); err != nil {
		return err
	}
	var paths []string
	for _, change := range p.Changes {
		if r.w.Files.IsAbs(change.Want.Name()) {
			paths = append(paths, change.Want.Name())
		}
	}
	return r.w.Relabel(ctx, paths...)
}

// rollBack puts back what was there, and reports whether there was anything to undo.
func (r *run) rollBack(ctx context.Context, m manager.Manager) (bool, error) {
	hadChanges := r.journal.Mark() > 0
	if err := r.journal.Rollback(ctx); err != nil || !hadChanges {
		return false, err
	}
	return true, r.reload(context.WithoutCancel(ctx), m)
}

// describe lists a plan's changes, without our own bookkeeping.
func (r *run) describe(p *plan.Plan) []report.Change {
	var changes []report.Change
	for _, change := range p.Changes {
		if !strings.HasPrefix(change.Want.Name(), r.w.StateDir) {
			changes = append(changes, report.Change(change.Describe()))
		}
	}
	for _, item := range p.Unsupported {
		r.notes = append(r.notes, finding.SettingUnsupported.At(pos.Origin{},
			"This system does not support the %s of %s, so that was left out.", item.Kind(), item.Name()).
			Fixf("Set it up by other means if the node needs it."))
	}
	return changes
}

// withdraw plans the removal of a manager's part in shared files.
func withdraw(m manager.Manager, p *plan.Plan) error {
	sharer, ok := m.(manager.Sharer)
	if !ok {
		return nil
	}
	items, err := sharer.Withdraw(p.After)
	if err != nil {
		return err
	}
	return p.Add(items...)
}
