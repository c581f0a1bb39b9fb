package check

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// cgroupPaths finds control groups that kubelet expects to exist, and that nothing creates.
func cgroupPaths(s *start.Start) []finding.Finding {
	config := s.Config.Effective
	driver := cgroupDriver(s)
	if s.Config.Unreadable != nil || config.Meaning("cgroupsPerQOS") == "false" || driver == "" {
		return nil
	}
	fields := []string{"cgroupRoot"}
	for _, owner := range []string{"kube", "system"} {
		if strings.Contains(config.Meaning("enforceNodeAllocatable"), owner+"-reserved") {
			fields = append(fields, owner+"ReservedCgroup")
		}
	}
	var findings []finding.Finding
	for _, field := range fields {
		written := config.Text(field)
		group := path.Join("/", written)
		if driver == "systemd" {
			group = sliceOf(group, field == "cgroupRoot")
		}
		if !cgroupMayExist(s, group) {
			// With cgroupfs, or where kubelet takes the runtime's driver, we may be looking for the wrong name.
			isCertain := driver == "systemd" && (s.HasNodesKernel || strings.HasSuffix(written, ".service"))
			findings = append(findings, finding.CgroupMissing.At(config[field].Origin,
				"%s is %s, so kubelet needs the control group %s, which nothing creates, and stops.", field, written, group).
				About(finding.Field(field)).Lacking(finding.File("/sys/fs/cgroup"+group)).
				Stopping().Pending().CertainIf(isCertain && s.Process == nil).
				Fixf("Name a slice that exists, such as /system.slice, or have a unit with Slice= create this one."))
		}
	}
	return findings
}

// sliceOf returns the slice that the systemd driver takes a name for. kubelet reads the root as a path, whose
// parts become those of a slice's name. Of a reserved group it takes only the last part, as a slice's name.
func sliceOf(group string, isRoot bool) string {
	if group == "/" {
		return group
	}
	parts := strings.Split(strings.TrimSuffix(path.Base(group), ".slice"), "-")
	if isRoot {
		parts = strings.Split(strings.ReplaceAll(group[1:], "-", "_"), "/")
	}
	slice := ""
	for i := range parts {
		slice += "/" + strings.Join(parts[:i+1], "-") + ".slice"
	}
	return slice
}

func cgroupMayExist(s *start.Start, group string) bool {
	t := s.Target
	name := path.Base(group)
	if group == "/" || slices.Contains([]string{"system.slice", "user.slice", "init.scope"}, name) {
		return true
	}
	if service, isService := strings.CutSuffix(name, ".service"); isService && hasService(t, service) {
		return true
	}
	// In version 1 each controller has a folder of its own.
	if t.Booted && (t.Files.Exists("/sys/fs/cgroup"+group) || t.Files.Exists("/sys/fs/cgroup/memory"+group)) {
		return true
	}
	return len(t.Glob("/etc/systemd/system/"+name, "/usr/lib/systemd/system/"+name)) > 0 || isNamedAtBoot(s, name)
}
