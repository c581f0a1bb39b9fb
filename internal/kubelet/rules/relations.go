package rules

import (
	"slices"
	"strings"
)

// relations finds fields that contradict each other.
func relations(s *start) {
	// The message has a %s for each of the two fields.
	refuseIf := func(isBroken bool, first, message, second string) {
		if isBroken {
			s.add(s.fieldFault(fields{first, second}, message, s.name(first), s.name(second)).
				Fixf("Change one of them. They are now %q and %q.", s.config.Text(first), s.config.Text(second)))
		}
	}
	const low, high = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
	refuseIf(s.number(low) >= s.number(high), low, "%s must be less than %s.", high)
	const maxAge, minAge = "imageMaximumGCAge", "imageMinimumGCAge"
	refuseIf(s.duration(maxAge) > 0 && s.duration(maxAge) <= s.duration(minAge),
		maxAge, "%s must be more than %s.", minAge)
	const pulls, serialize = "maxParallelImagePulls", "serializeImagePulls"
	refuseIf(s.number(pulls) > 1 && s.isOn(serialize), pulls, "%s can be above 1 only if %s is false.", serialize)
	const grace = "shutdownGracePeriod"
	refuseIf(s.gate("GracefulNodeShutdown") && s.duration(grace+"CriticalPods") > s.duration(grace),
		grace+"CriticalPods", "%s may not be more than %s.", grace)
	refuseIf(s.duration(grace) > 0 && s.isSet(grace+"ByPodPriority"),
		grace+"ByPodPriority", "%s cannot be used with %s.", grace)
	refuseIf(s.isSet("systemCgroups") && !s.isSet("cgroupRoot"), "systemCgroups", "%s needs %s.", "cgroupRoot")
	for _, cgroup := range []string{"kubeReservedCgroup", "systemReservedCgroup"} {
		refuseIf(s.isSet("reservedSystemCPUs") && s.isSet(cgroup), "reservedSystemCPUs", "%s cannot be used with %s.", cgroup)
	}
	const query, handler = "enableSystemLogQuery", "enableSystemLogHandler"
	refuseIf(s.isOn(query) && !s.isOn(handler), query, "%s needs %s.", handler)
	refuseIf(s.isSet(allowlist) && s.text(pullPolicy) != "NeverVerifyAllowlistedImages",
		allowlist, "%s needs %s to be NeverVerifyAllowlistedImages.", pullPolicy)
	const backOff, pulled = "KubeletCrashLoopBackOffMax", "KubeletEnsureSecretPulledImages"
	refuseIf(s.gate(backOff) && !s.isSet(restartPeriod), "featureGates."+backOff, "%s needs %s.", restartPeriod)
	refuseIf(s.gate(pulled) && !s.isSet(pullPolicy), "featureGates."+pulled, "%s needs %s.", pullPolicy)
}

// enforcement checks enforceNodeAllocatable, and what each of its items needs.
func enforcement(s *start) {
	const path = "enforceNodeAllocatable"
	allowed := []string{"pods", "system-reserved", "kube-reserved", "none"}
	if s.minor >= 32 {
		allowed = append(allowed, "system-reserved-compressible", "kube-reserved-compressible")
	}
	items := s.words(path)
	seen := map[string]bool{}
	for _, item := range items {
		level := strings.TrimSuffix(item, "-compressible")
		cgroup := strings.Replace(level, "-reserved", "ReservedCgroup", 1)
		switch {
		case !slices.Contains(allowed, item):
			s.add(s.valueFault(path, "a list of "+strings.Join(allowed, ", ")))
		case item == "none" && len(items) > 1:
			s.add(s.valueFault(path, "none alone, or a list without it"))
		case item == "none" && s.minor >= 31:
		case seen[level] && s.minor >= 31:
			s.add(s.valueFault(path, "a list that names "+level+" once"))
		case !s.isOn("cgroupsPerQOS"):
			s.add(s.fieldFault(fields{"cgroupsPerQOS", path},
				"%s is false, so %s may not have %s.", s.name("cgroupsPerQOS"), s.name(path), item).
				Fixf("Pass --enforce-node-allocatable= with no value. From 1.32, --config-dir turns an empty list " +
					"in the main file into [pods]."))
		case strings.HasSuffix(level, "-reserved") && !s.isSet(cgroup):
			s.add(s.fieldFault(fields{path, cgroup}, "%s has %s, which needs %s.", s.name(path), item, cgroup).
				Fixf("Set %s, or take %s out of the list.", cgroup, item))
		}
		seen[level] = true
	}
}
