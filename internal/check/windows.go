package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// lastStrictMinor is the last kubelet that refuses Linux's cgroup defaults on Windows. Later ones only warn.
const lastStrictMinor = 30

// windowsFlags finds the Linux defaults that a Windows kubelet cannot honour.
func windowsFlags(s *start.Start) []finding.Finding {
	if s.Config.Unreadable != nil {
		return nil
	}
	effective := s.Config.Effective
	usesCgroups := effective.Meaning("cgroupsPerQOS") != "false"
	enforces := !slices.Contains([]string{"", "none", `""`}, effective.Meaning("enforceNodeAllocatable"))
	var missing []string
	if usesCgroups {
		missing = append(missing, "--cgroups-per-qos=false")
	}
	if enforces {
		missing = append(missing, "--enforce-node-allocatable=")
	}
	if strings.HasPrefix(effective.Meaning("resolvConf"), "/etc/") {
		missing = append(missing, "--resolv-conf=")
	}
	if len(missing) == 0 {
		return nil
	}
	minor := s.Kubelet.Version.Minor()
	isStrict := minor != 0 && minor <= lastStrictMinor
	isFatal := enforces && !usesCgroups || isStrict && (usesCgroups || enforces)
	fault := finding.WindowsFlagMissing.At(s.Service.Today.Origin,
		"A Windows kubelet needs %s.", text.Show(missing...)).Fixf("Add that to the service's command line.")
	fault.StopsKubelet = isFatal
	fault = fault.Lacking(finding.Field("cgroupsPerQOS"), finding.Field("enforceNodeAllocatable"))
	return one(fault.HarmlessIf(!isFatal))
}
