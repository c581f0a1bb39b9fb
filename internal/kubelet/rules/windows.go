package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// The rules in this file are about what only a Windows kubelet refuses.

var priorityClasses = []string{
	"IDLE_PRIORITY_CLASS", "BELOW_NORMAL_PRIORITY_CLASS", "NORMAL_PRIORITY_CLASS", "ABOVE_NORMAL_PRIORITY_CLASS",
	"HIGH_PRIORITY_CLASS", "REALTIME_PRIORITY_CLASS",
}

func onWindows(s start) []finding.Finding {
	if !s.windows {
		return nil
	}
	faults := slices.Concat(linuxOnlyFields(s), pipes(s))
	if flag, isGiven := s.last["windows-priorityclass"]; isGiven && !s.isComputed(flag) {
		if !slices.Contains(priorityClasses, flag.Value) {
			faults = append(faults, s.flagFault(flag,
				fmt.Sprintf("kubelet refuses %q for --windows-priorityclass.", flag.Value),
				"Make it one of "+strings.Join(priorityClasses, ", ")+"."))
		}
	}
	// Without this gate, a Windows kubelet sets up neither manager and so never looks at their policies.
	if s.gate("WindowsCPUAndMemoryAffinity") {
		faults = slices.Concat(faults,
			s.oneOf("cpuManagerPolicy", "none", "static"), s.oneOf("memoryManagerPolicy", "None", "BestEffort"))
	}
	return faults
}

// linuxOnlyFields finds the fields that may not be set at all, not even to false.
func linuxOnlyFields(s start) []finding.Finding {
	var faults []finding.Finding
	paths := slices.Sorted(maps.Keys(s.config))
	for _, field := range []string{"singleProcessOOMKill", "userNamespaces", "defaultPodSysctls"} {
		at := slices.IndexFunc(paths, func(path string) bool {
			return (path == field || strings.HasPrefix(path, field+".")) && !s.config[path].Default
		})
		if at >= 0 && s.has(field) {
			faults = append(faults, s.fieldFault([]string{paths[at]},
				fmt.Sprintf("A Windows kubelet refuses a configuration that has %s.", field),
				"Remove it. If Linux pools need it, set it with a patch in their templates."))
		}
	}
	return faults
}

// pipes finds addresses of the runtime that kubelet cannot dial on Windows.
func pipes(s start) []finding.Finding {
	var faults []finding.Finding
	for _, path := range []string{"containerRuntimeEndpoint", "imageServiceEndpoint"} {
		setting, isSet := s.config[path]
		scheme, _, _ := strings.Cut(strings.ToLower(s.text(path)), ":")
		if isSet && !setting.Default && s.text(path) != "" && scheme != "npipe" && scheme != "tcp" {
			faults = append(faults, s.valueFault(path, "a pipe such as npipe:////./pipe/containerd-containerd"))
		}
	}
	return faults
}
