package state

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// This file converts the Windows items to and from the types in which journals and ledgers hold them.

func init() {
	plan.Register(saveService, loadService, target.Windows)
	plan.Register(saveRecovery, loadRecovery, target.Windows)
	plan.Register(saveKey, loadKey, target.Windows)
	plan.Register(saveRights, loadRights, target.Windows)
	plan.Register(
		func(f scm.FirewallRule) stored.FirewallRuleV1 { return stored.FirewallRuleV1(f) },
		func(f stored.FirewallRuleV1) (scm.FirewallRule, error) { return scm.FirewallRule(f), nil },
		target.Windows)
	plan.Register(
		func(p scm.PathEntry) stored.PathEntryV1 { return stored.PathEntryV1(p) },
		func(p stored.PathEntryV1) (scm.PathEntry, error) { return scm.PathEntry(p), nil },
		target.Windows)
}

func saveService(s scm.Service) stored.ServiceV1 {
	saved := stored.ServiceV1{Service: s.Service}
	if c := s.Config; c != nil {
		saved.Config = &stored.ServiceConfigV1{
			BinPath:      c.BinPath,
			DisplayName:  c.DisplayName,
			Start:        uint32(c.Start),
			Dependencies: c.Dependencies,
		}
	}
	return saved
}

func loadService(saved stored.ServiceV1) (scm.Service, error) {
	s := scm.Service{Service: saved.Service}
	if c := saved.Config; c != nil {
		s.Config = &winsys.Service{
			BinPath:      c.BinPath,
			DisplayName:  c.DisplayName,
			Start:        winsys.StartType(c.Start),
			Dependencies: c.Dependencies,
		}
	}
	return s, nil
}

func saveRecovery(r scm.Recovery) stored.RecoveryV1 {
	saved := stored.RecoveryV1{Service: r.Service}
	saved.Policy.ResetSeconds = r.Policy.ResetSeconds
	for _, action := range r.Policy.Actions {
		saved.Policy.Actions = append(saved.Policy.Actions, stored.ActionV1(action))
	}
	return saved
}

func loadRecovery(saved stored.RecoveryV1) (scm.Recovery, error) {
	r := scm.Recovery{Service: saved.Service}
	r.Policy.ResetSeconds = saved.Policy.ResetSeconds
	for _, action := range saved.Policy.Actions {
		r.Policy.Actions = append(r.Policy.Actions, winsys.Action(action))
	}
	return r, nil
}

func saveKey(k scm.Key) stored.KeyV1 {
	saved := stored.KeyV1{Path: k.Path}
	if k.Values != nil {
		saved.Values = map[string]stored.ValueV1{}
	}
	for name, value := range k.Values {
		saved.Values[name] = stored.ValueV1(value)
	}
	return saved
}

func loadKey(saved stored.KeyV1) (scm.Key, error) {
	k := scm.Key{Path: saved.Path}
	if saved.Values != nil {
		k.Values = winsys.Values{}
	}
	for name, value := range saved.Values {
		k.Values[name] = winsys.Value(value)
	}
	return k, nil
}

// saveRights leaves out Scope, because only observed rights are stored and those have none.
func saveRights(r scm.Rights) stored.RightsV1 {
	saved := stored.RightsV1{Path: r.Path, Restrict: r.Restrict, Fresh: r.Fresh}
	if r.ACL != nil {
		saved.ACL = &stored.ACLV1{Protected: r.ACL.Protected, Owner: r.ACL.Owner, Seize: r.ACL.Seize}
		for _, entry := range r.ACL.Entries {
			saved.ACL.Entries = append(saved.ACL.Entries, stored.ACEV1(entry))
		}
	}
	return saved
}

func loadRights(saved stored.RightsV1) (scm.Rights, error) {
	r := scm.Rights{Path: saved.Path, Restrict: saved.Restrict, Fresh: saved.Fresh}
	if saved.ACL != nil {
		r.ACL = &winsys.ACL{Protected: saved.ACL.Protected, Owner: saved.ACL.Owner, Seize: saved.ACL.Seize}
		for _, entry := range saved.ACL.Entries {
			r.ACL.Entries = append(r.ACL.Entries, winsys.ACE(entry))
		}
	}
	return r, nil
}
