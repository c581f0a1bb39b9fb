package check

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// cgroupVersion finds a machine with version 1 of control groups, under a kubelet that refuses it.
func cgroupVersion(p *pass) {
	const allow = "To stay on cgroup v1, set failCgroupV1 to false, and have kubeadm ignore SystemVerification."
	if !p.refusesCgroupV1() {
		return
	}
	argument := CgroupV1AtBoot(p.Target)
	if p.usesCgroupV1() {
		p.stops(finding.CgroupV1.In(cgroupFolder,
			"This machine uses cgroup v1, on which kubelet %s refuses to start.", p.Kubelet.Version).
			Lacking(finding.Field("failCgroupV1")).
			Fixf("Boot with the kernel argument systemd.unified_cgroup_hierarchy=1. %s", allow))
	} else if argument.Text != "" {
		// This is never certain, because the boot loader may use another entry, or not have been updated.
		p.stops(finding.CgroupV1.At(argument.Origin,
			"The kernel argument %s selects cgroup v1, on which kubelet %s refuses to start.", argument.Text, p.Kubelet.Version).
			Possible().Fixf("Remove the argument, and update the boot loader. %s", allow))
	}
}

func (p *pass) refusesCgroupV1() bool {
	if _, isSet := p.config["failCgroupV1"]; isSet {
		return p.minor >= 31 && p.config.Meaning("failCgroupV1") == "true"
	}
	return p.minor >= 35
}

const cgroupFolder = "/sys/fs/cgroup"

// usesCgroupV1 reports whether the running kernel has version 1 of control groups.
func (p *pass) usesCgroupV1() bool {
	// In version 2 a folder named memory would be a group, and the top would list its controllers.
	return p.HasNodesKernel && p.files.Exists(cgroupFolder+"/memory") && p.Target.Lacks(cgroupFolder+"/cgroup.controllers")
}

var hierarchyArgument = lazy.Regexp(`(systemd\.unified_cgroup_hierarchy(?:=\w+)?)`)

// CgroupV1AtBoot returns the kernel argument that asks for version 1. Its Text is empty if there is none.
func CgroupV1AtBoot(t *target.Target) flags.Word {
	lines := kernelCommandLines(t)
	argument := lastMatch(lines, hierarchyArgument())
	if _, value, _ := strings.Cut(argument.Text, "="); !slices.Contains([]string{"0", "no", "false", "off"}, value) {
		return flags.Word{}
	}
	// systemd 256 heeds the argument only beside a second one, and 258 has no version 1 at all.
	release := unit.Release(t.Files)
	if release >= 258 || release >= 256 && !anyContains(lines, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1") {
		return flags.Word{}
	}
	return argument
}

// cgroupDriver is the driver that kubelet is configured with, or "" if that is not known yet.
func (p *pass) cgroupDriver() string {
	if _, isSet := p.config["cgroupDriver"]; isSet || !p.AwaitsConfig {
		return p.config.Meaning("cgroupDriver")
	}
	if p.Service.Today.Manager == "systemd" {
		return "systemd" // This is kubeadm's default.
	}
	return ""
}

// cgroupPaths finds control groups that kubelet expects to exist, and that nothing creates.
func cgroupPaths(p *pass) {
	driver := p.cgroupDriver()
	if p.isOff("cgroupsPerQOS") || driver == "" {
		return
	}
	fields := []string{"cgroupRoot"}
	for _, owner := range []string{"kube", "system"} {
		if strings.Contains(p.config.Meaning("enforceNodeAllocatable"), owner+"-reserved") {
			fields = append(fields, owner+"ReservedCgroup")
		}
	}
	for _, field := range fields {
		written := p.config.Text(field)
		group := path.Join("/", written)
		if driver == "systemd" {
			group = sliceOf(group, field == "cgroupRoot")
		}
		if !p.cgroupMayExist(group) {
			// With cgroupfs, or where kubelet takes the runtime's driver, we may be looking for the wrong name.
			isCertain := driver == "systemd" && (p.HasNodesKernel || strings.HasSuffix(written, ".service"))
			p.stops(finding.CgroupMissing.At(p.config[field].Origin,
				"%s is %s, so kubelet needs the control group %s, which nothing creates, and stops.", field, written, group).
				About(finding.Field(field)).Lacking(finding.File(cgroupFolder + group)).CertainIf(isCertain && p.Process == nil).
				Fixf("Name a slice that exists, such as /system.slice, or have a unit with Slice= create this one."))
		}
	}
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

func (p *pass) cgroupMayExist(group string) bool {
	t := p.Target
	name := path.Base(group)
	service, isService := strings.CutSuffix(name, ".service")
	isUsual := slices.Contains([]string{"/", "system.slice", "user.slice", "init.scope"}, name)
	// In version 1 each controller has a folder of its own.
	existsNow := t.Booted && (t.Files.Exists(cgroupFolder+group) || t.Files.Exists(cgroupFolder+"/memory"+group))
	return isUsual || existsNow || isService && hasService(t, service) ||
		len(t.Glob("/etc/systemd/system/"+name, "/usr/lib/systemd/system/"+name)) > 0 || p.isNamedAtBoot(name)
}
