package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// relations finds fields that contradict each other.
func relations(s start) []finding.Finding {
	const pullPolicy = "imagePullCredentialsVerificationPolicy"
	const allowlist = "preloadedImagesVerificationAllowlist"
	const restartPeriod = "crashLoopBackOff.maxContainerRestartPeriod"
	isSet := func(path string) bool { return s.text(path) != "" }
	maxAge := s.duration("imageMaximumGCAge")
	grace := s.duration("shutdownGracePeriod")
	var faults []finding.Finding
	for _, rule := range []struct {
		isBroken bool
		// The message has a %s for each of the two fields.
		first, second, message string
	}{
		{s.number("imageGCLowThresholdPercent") >= s.number("imageGCHighThresholdPercent"),
			"imageGCLowThresholdPercent", "imageGCHighThresholdPercent", "%s must be less than %s."},
		{maxAge > 0 && maxAge <= s.duration("imageMinimumGCAge"),
			"imageMaximumGCAge", "imageMinimumGCAge", "%s must be more than %s."},
		{s.number("maxParallelImagePulls") > 1 && s.isOn("serializeImagePulls"),
			"maxParallelImagePulls", "serializeImagePulls", "%s can be above 1 only if %s is false."},
		{s.gate("GracefulNodeShutdown") && s.duration("shutdownGracePeriodCriticalPods") > grace,
			"shutdownGracePeriodCriticalPods", "shutdownGracePeriod", "%s may not be more than %s."},
		{grace > 0 && isSet("shutdownGracePeriodByPodPriority"),
			"shutdownGracePeriodByPodPriority", "shutdownGracePeriod", "%s cannot be used with %s."},
		{isSet("systemCgroups") && !isSet("cgroupRoot"), "systemCgroups", "cgroupRoot", "%s needs %s."},
		{isSet("reservedSystemCPUs") && isSet("kubeReservedCgroup"),
			"reservedSystemCPUs", "kubeReservedCgroup", "%s cannot be used with %s."},
		{isSet("reservedSystemCPUs") && isSet("systemReservedCgroup"),
			"reservedSystemCPUs", "systemReservedCgroup", "%s cannot be used with %s."},
		{s.isOn("enableSystemLogQuery") && !s.isOn("enableSystemLogHandler"),
			"enableSystemLogQuery", "enableSystemLogHandler", "%s needs %s."},
		{isSet(allowlist) && s.text(pullPolicy) != "NeverVerifyAllowlistedImages",
			allowlist, pullPolicy, "%s needs %s to be NeverVerifyAllowlistedImages."},
		{s.gate("KubeletCrashLoopBackOffMax") && !isSet(restartPeriod),
			"featureGates.KubeletCrashLoopBackOffMax", restartPeriod, "%s needs %s."},
		{s.gate("KubeletEnsureSecretPulledImages") && !isSet(pullPolicy),
			"featureGates.KubeletEnsureSecretPulledImages", pullPolicy, "%s needs %s."},
	} {
		if rule.isBroken {
			faults = append(faults, s.fieldFault([]string{rule.first, rule.second},
				fmt.Sprintf(rule.message, s.name(rule.first), s.name(rule.second)),
				fmt.Sprintf("Change one of them. They are now %q and %q.",
					s.config.Text(rule.first), s.config.Text(rule.second))))
		}
	}
	return faults
}

// enforcement checks enforceNodeAllocatable, and what each of its items needs.
func enforcement(s start) []finding.Finding {
	const path = "enforceNodeAllocatable"
	allowed := []string{"pods", "system-reserved", "kube-reserved", "none"}
	if s.minor >= 32 {
		allowed = append(allowed, "system-reserved-compressible", "kube-reserved-compressible")
	}
	items := s.words(path)
	var faults []finding.Finding
	seen := map[string]bool{}
	for _, item := range items {
		level := strings.TrimSuffix(item, "-compressible")
		cgroup := strings.Replace(level, "-reserved", "ReservedCgroup", 1)
		switch {
		case !slices.Contains(allowed, item):
			faults = append(faults, s.valueFault(path, "a list of "+strings.Join(allowed, ", ")))
		case item == "none" && len(items) > 1:
			faults = append(faults, s.valueFault(path, "none alone, or a list without it"))
		case item == "none" && s.minor >= 31:
		case seen[level] && s.minor >= 31:
			faults = append(faults, s.valueFault(path, "a list that names "+level+" once"))
		case !s.isOn("cgroupsPerQOS"):
			faults = append(faults, s.fieldFault([]string{"cgroupsPerQOS", path},
				fmt.Sprintf("%s is false, so %s may not have %s.", s.name("cgroupsPerQOS"), s.name(path), item),
				"Pass --enforce-node-allocatable= with no value. From 1.32, --config-dir turns an empty list "+
					"in the main file into [pods]."))
		case strings.HasSuffix(level, "-reserved") && s.text(cgroup) == "":
			faults = append(faults, s.fieldFault([]string{path, cgroup},
				fmt.Sprintf("%s has %s, which needs %s.", s.name(path), item, cgroup),
				fmt.Sprintf("Set %s, or take %s out of the list.", cgroup, item)))
		}
		seen[level] = true
	}
	return faults
}
