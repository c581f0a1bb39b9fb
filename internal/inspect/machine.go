package inspect

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/target"

// Machine holds the facts about the machine and its files that kubelet depends on.
type Machine struct{}

func (s *Snapshot) inspectMachine(*target.Target) {
	s.Final = s.Final || s.Joined
}
