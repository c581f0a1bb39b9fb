package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const driverField = "cgroupDriver"

// cgroupDriver is the driver that kubelet is configured with, or "" if that is not known yet.
func cgroupDriver(s *start.Start) string {
	if _, isSet := s.Config.Effective[driverField]; isSet || !s.AwaitsConfig {
		return s.Config.Effective.Meaning(driverField)
	}
	if s.Service.Today.Manager == "systemd" {
		return "systemd" // This is kubeadm's default.
	}
	return ""
}

// otherDriver finds a runtime with another cgroup driver than kubelet's. kubelet then starts, and its pods fail.
func (r runtime) otherDriver(s *start.Start, config runtimeConfig) []finding.Finding {
	kubelets := cgroupDriver(s)
	isComparable := config.driver.Text != "" && (kubelets == "systemd" || kubelets == "cgroupfs")
	if !isComparable || config.driver.Text == kubelets || s.Config.Unreadable != nil || s.OS != target.Linux {
		return nil
	}
	// Without cgroupsPerQOS kubelet makes no groups for pods, so the two have none to disagree about.
	if s.Config.Effective.Meaning("cgroupsPerQOS") == "false" || mayAskForDriver(s) && config.tellsDriver() {
		return nil
	}
	// The runtime of a node may be running with other settings than its files have.
	isCertain := s.Predicted || !s.Joined
	return one(finding.CgroupDriverDiffers.At(config.driver.Origin,
		"%s uses the cgroup driver %s and kubelet %s, so pods fail or keep restarting.",
		r.program, config.driver.Text, kubelets).
		About(finding.Field(driverField), finding.Service(r.service), finding.Program(r.program)).
		Pending().CertainIf(isCertain).Fixf("%v", config.driverFix(kubelets)))
}

// mayAskForDriver reports whether kubelet may take the driver from the runtime, and ignore its own setting.
func mayAskForDriver(s *start.Start) bool {
	const gate = "featureGates.KubeletCgroupDriverFromCRI"
	if _, isSet := s.Config.Effective[gate]; isSet {
		return s.Config.Effective.Meaning(gate) == "true"
	}
	minor := s.Kubelet.Version.Minor()
	return minor == 0 || minor >= 31
}
