package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// CgroupV1 means that the machine uses version 1 of control groups, and kubelet is set to refuse that.
const CgroupV1 report.Code = "cgroup-v1"

func cgroupVersion(s *start.Snapshot) []report.Finding {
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
		finding := CgroupV1.Warnf(pos.Origin{File: "/sys/fs/cgroup"},
			"This machine uses cgroup v1, on which kubelet %s refuses to start.", s.Kubelet.Version).
			Fixf("Boot with the kernel argument systemd.unified_cgroup_hierarchy=1. %s", allow)
		return one(gap(s, finding.Stopping()))
	case cgroups.V1AtBoot.Text != "":
		// This is never certain, because the boot loader may use another entry, or not have been updated.
		return one(CgroupV1.Warnf(cgroups.V1AtBoot.Origin,
			"The kernel argument %s selects cgroup v1, on which kubelet %s refuses to start.",
			cgroups.V1AtBoot.Text, s.Kubelet.Version).
			Fixf("Remove the argument, and update the boot loader. %s", allow).Stopping())
	}
	return nil
}
