package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// lastStrictMinor is the last kubelet that refuses Linux's cgroup defaults on Windows. Later ones only warn.
const lastStrictMinor = 30

// windowsFlags finds the Linux defaults that a Windows kubelet cannot honour.
func windowsFlags(p *pass) {
	usesCgroups := !p.isOff("cgroupsPerQOS")
	enforces := !slices.Contains([]string{"", "none", `""`}, p.config.Meaning("enforceNodeAllocatable"))
	var missing reasons
	missing.addIf(usesCgroups, "--cgroups-per-qos=false")
	missing.addIf(enforces, "--enforce-node-allocatable=")
	missing.addIf(strings.HasPrefix(p.config.Meaning("resolvConf"), "/etc/"), "--resolv-conf=")
	if len(missing) == 0 {
		return
	}
	isStrict := p.minor != 0 && p.minor <= lastStrictMinor
	fault := finding.WindowsFlagMissing.At(p.Service.Today.Origin, "A Windows kubelet needs %s.", text.Show(missing...)).
		Lacking(finding.Field("cgroupsPerQOS"), finding.Field("enforceNodeAllocatable")).
		Fixf("Add that to the service's command line.")
	fault.StopsKubelet = enforces && !usesCgroups || isStrict && (usesCgroups || enforces)
	p.add(fault.HarmlessIf(!fault.StopsKubelet))
}
