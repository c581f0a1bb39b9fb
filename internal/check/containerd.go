package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func containerdConfig(s *start.Start) []finding.Finding {
	containerd := s.Machine.Runtime.Containerd
	var findings []finding.Finding
	for _, fault := range containerd.Faults {
		outcome := "may not"
		if fault.Certain {
			outcome = "will not"
		}
		found := finding.RuntimeConfigBroken.At(fault.Origin,
			"containerd %s serve kubelet, because %s.", outcome, fault.Reason).
			Fixf("Correct containerd's configuration before it next starts.").Stopping()
		findings = append(findings, ofRuntime(s, found).CertainIf(fault.Certain))
	}
	if disabled := containerd.DisabledCRI; disabled.Text != "" {
		found := finding.CRIDisabled.At(disabled.Origin,
			"containerd's CRI plugin is disabled, and kubeadm and kubelet both stop without it.").
			Fixf("Remove %q from disabled_plugins, and restart containerd.", disabled.Text)
		findings = append(findings, ofRuntime(s, found))
	}
	return append(findings, cgroupDrivers(s)...)
}

// cgroupDrivers finds a pair with which kubelet starts, and pods fail.
func cgroupDrivers(s *start.Start) []finding.Finding {
	runtimes := s.Machine.Runtime.Containerd.Driver
	kubelets := s.CgroupDriver()
	isComparable := runtimes.Text != "" && (kubelets == "systemd" || kubelets == "cgroupfs")
	if !isComparable || runtimes.Text == kubelets || s.Config.Unreadable != nil || mayAskRuntimeForDriver(s) {
		return nil
	}
	if s.Config.Effective.Meaning("cgroupsPerQOS") == "false" {
		return nil // kubelet then makes no groups for pods, so the two have none to disagree about.
	}
	// The containerd of a working node may be running with other settings than its files have.
	isCertain := s.Predicted || !s.Joined
	return one(finding.CgroupDriverDiffers.At(runtimes.Origin,
		"containerd uses the cgroup driver %s and kubelet %s, so pods fail or keep restarting.",
		runtimes.Text, kubelets).
		Fixf("Set SystemdCgroup = %t in the options of containerd's default runtime, and restart containerd.",
			kubelets == "systemd").
		About(finding.Field("cgroupDriver"), finding.Service("containerd")).Pending().CertainIf(isCertain))
}

// mayAskRuntimeForDriver reports whether kubelet may take the driver from containerd, and ignore its own setting.
func mayAskRuntimeForDriver(s *start.Start) bool {
	const gate = "featureGates.KubeletCgroupDriverFromCRI"
	if s.Machine.Runtime.Containerd.IsVersion1 {
		return false
	}
	if _, isSet := s.Config.Effective[gate]; isSet {
		return s.Config.Effective.Meaning(gate) == "true"
	}
	minor := s.Kubelet.Version.Minor()
	return minor == 0 || minor >= 31
}
