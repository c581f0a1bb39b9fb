package rules

import (
	"maps"
	"slices"
	"strings"
)

var priorityClasses = []string{
	"IDLE_PRIORITY_CLASS", "BELOW_NORMAL_PRIORITY_CLASS", "NORMAL_PRIORITY_CLASS", "ABOVE_NORMAL_PRIORITY_CLASS",
	"HIGH_PRIORITY_CLASS", "REALTIME_PRIORITY_CLASS",
}

// onWindows finds what only a Windows kubelet refuses.
func onWindows(s *start) {
	if !s.windows {
		return
	}
	// These fields may not be set at all, not even to false.
	paths := slices.Sorted(maps.Keys(s.config))
	for _, field := range []string{"singleProcessOOMKill", "userNamespaces", "defaultPodSysctls"} {
		at := slices.IndexFunc(paths, func(path string) bool {
			return strings.HasPrefix(path+".", field+".") && !s.config[path].Default
		})
		if at >= 0 && s.has(field) {
			s.add(s.fieldFault(fields{paths[at]}, "A Windows kubelet refuses a configuration that has %s.", field).
				Fixf("Remove it. If Linux pools need it, set it with a patch in their templates."))
		}
	}
	for _, path := range endpoints {
		setting, isSet := s.config[path]
		scheme, _, _ := strings.Cut(strings.ToLower(s.text(path)), ":")
		s.require(!isSet || setting.Default || !s.isSet(path) || scheme == "npipe" || scheme == "tcp",
			path, "a pipe such as npipe:////./pipe/containerd-containerd")
	}
	if flag, isGiven := s.last["windows-priorityclass"]; isGiven && !slices.Contains(priorityClasses, flag.Value) {
		s.add(flagFault(flag, "kubelet refuses %q for --windows-priorityclass.", flag.Value).
			Fixf("Make it one of %s.", strings.Join(priorityClasses, ", ")))
	}
}
