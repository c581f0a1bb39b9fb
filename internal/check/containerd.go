package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// The codes for containerd's configuration.
const (
	CRIDisabled         report.Code = "cri-disabled"
	RuntimeConfigBroken report.Code = "runtime-config-broken"
	CgroupDriverDiffers report.Code = "cgroup-driver-differs"
)

func containerdConfig(s *start.Snapshot) []report.Finding {
	containerd := s.Machine.Runtime.Containerd
	var findings []report.Finding
	for _, fault := range containerd.Faults {
		outcome := "may not"
		if fault.Certain {
			outcome = "will not"
		}
		finding := RuntimeConfigBroken.Warnf(fault.Origin,
			"containerd %s serve kubelet, because %s.", outcome, fault.Reason).
			Fixf("Correct containerd's configuration before it next starts.").Stopping()
		if fault.Certain {
			finding = runtimeGap(s, finding, s.Paths.Base(fault.File))
		}
		findings = append(findings, finding)
	}
	if disabled := containerd.DisabledCRI; disabled.Text != "" {
		finding := CRIDisabled.Warnf(disabled.Origin,
			"containerd's CRI plugin is disabled, and kubeadm and kubelet both stop without it.").
			Fixf("Remove %q from disabled_plugins, and restart containerd.", disabled.Text)
		findings = append(findings, runtimeGap(s, finding, s.Paths.Base(disabled.File)))
	}
	return append(findings, cgroupDrivers(s)...)
}

// cgroupDrivers is never an error, because kubelet starts. It is the pods that fail.
func cgroupDrivers(s *start.Snapshot) []report.Finding {
	runtimes := s.Machine.Runtime.Containerd.Driver
	kubelets := s.CgroupDriver()
	isComparable := runtimes.Text != "" && (kubelets == "systemd" || kubelets == "cgroupfs")
	if !isComparable || runtimes.Text == kubelets || s.Config.Unreadable != nil || mayAskRuntimeForDriver(s) {
		return nil
	}
	if s.Config.Effective.Meaning("cgroupsPerQOS") == "false" {
		return nil // kubelet then makes no groups for pods, so the two have none to disagree about.
	}
	return one(CgroupDriverDiffers.Warnf(runtimes.Origin,
		"containerd uses the cgroup driver %s and kubelet %s, so pods fail or keep restarting.",
		runtimes.Text, kubelets).
		Fixf("Set SystemdCgroup = %t in the options of containerd's default runtime, and restart containerd.",
			kubelets == "systemd"))
}

// mayAskRuntimeForDriver reports whether kubelet may take the driver from containerd, and ignore its own setting.
func mayAskRuntimeForDriver(s *start.Snapshot) bool {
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
