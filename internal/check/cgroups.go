package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func cgroupVersion(s *start.Start) []finding.Finding {
	const field = "failCgroupV1"
	minor := s.Kubelet.Version.Minor()
	refuses := minor >= 35
	if _, isSet := s.Config.Effective[field]; isSet {
		refuses = minor >= 31 && s.Config.Effective.Meaning(field) == "true"
	}
	if !refuses || s.Config.Unreadable != nil {
		return nil
	}
	const allow = "To stay on cgroup v1, set failCgroupV1 to false."
	cgroups := s.Machine.Cgroups
	switch {
	case cgroups.V1Now:
		fault := finding.CgroupV1.At(pos.Origin{File: "/sys/fs/cgroup"},
			"This machine uses cgroup v1, on which kubelet %s refuses to start.", s.Kubelet.Version).
			Fixf("Boot with the kernel argument systemd.unified_cgroup_hierarchy=1. %s", allow)
		return one(fault.Lacking(finding.Field(field)).Stopping().Pending())
	case cgroups.V1AtBoot.Text != "":
		// This is never certain, because the boot loader may use another entry, or not have been updated.
		return one(finding.CgroupV1.At(cgroups.V1AtBoot.Origin,
			"The kernel argument %s selects cgroup v1, on which kubelet %s refuses to start.",
			cgroups.V1AtBoot.Text, s.Kubelet.Version).
			Fixf("Remove the argument, and update the boot loader. %s", allow).Stopping().Possible())
	}
	return nil
}
