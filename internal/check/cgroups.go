package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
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
	const allow = "To stay on cgroup v1, set failCgroupV1 to false, and have kubeadm ignore SystemVerification."
	argument := CgroupV1AtBoot(s.Target)
	switch {
	case usesCgroupV1(s):
		fault := finding.CgroupV1.At(pos.Origin{File: "/sys/fs/cgroup"},
			"This machine uses cgroup v1, on which kubelet %s refuses to start.", s.Kubelet.Version).
			Fixf("Boot with the kernel argument systemd.unified_cgroup_hierarchy=1. %s", allow)
		return one(fault.Lacking(finding.Field(field)).Stopping().Pending())
	case argument.Text != "":
		// This is never certain, because the boot loader may use another entry, or not have been updated.
		return one(finding.CgroupV1.At(argument.Origin,
			"The kernel argument %s selects cgroup v1, on which kubelet %s refuses to start.",
			argument.Text, s.Kubelet.Version).
			Fixf("Remove the argument, and update the boot loader. %s", allow).Stopping().Possible())
	}
	return nil
}

// usesCgroupV1 reports whether the running kernel has version 1 of control groups.
func usesCgroupV1(s *start.Start) bool {
	// In version 2 a folder named memory would be a group, and the top would list its controllers.
	const top = "/sys/fs/cgroup"
	return s.HasNodesKernel && s.Target.Files.Exists(top+"/memory") && s.Target.Lacks(top+"/cgroup.controllers")
}

var hierarchyArgument = lazy.Regexp(`systemd\.unified_cgroup_hierarchy(?:=(\w+))?`)

// CgroupV1AtBoot returns the kernel argument that asks for version 1. Its Text is empty if there is none.
func CgroupV1AtBoot(t *target.Target) flags.Word {
	var argument flags.Word
	lines := kernelCommandLines(t)
	for _, line := range lines {
		for _, match := range hierarchyArgument().FindAllStringSubmatch(line.Text, -1) {
			argument = flags.Word{}
			if slices.Contains([]string{"0", "no", "false", "off"}, match[1]) {
				argument = flags.Word{Text: match[0], Origin: line.Origin}
			}
		}
	}
	if argument.Text == "" {
		return argument
	}
	// systemd 256 heeds the argument only beside a second one, and 258 has no version 1 at all.
	release := unit.Release(t.Files)
	if release >= 258 || release >= 256 && !anyContains(lines, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1") {
		return flags.Word{}
	}
	return argument
}
