package preflight

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// checkedSettings are the single-valued [Service] settings that have checks of their own.
var checkedSettings = []string{
	"User", "Group", "WorkingDirectory", "StandardInput", "StandardOutput", "StandardError", "ExecSearchPath",
	"PermissionsStartOnly", "Type",
}

// harmlessSettings cannot keep systemd from running the command. They are about restarts, stopping, logging, shares
// of resources, and limits that the program itself has to live with.
var harmlessSettings = strings.Fields(`
	Restart RestartSec RestartSteps RestartMaxDelaySec RestartMode RestartPreventExitStatus RestartForceExitStatus
	SuccessExitStatus StartLimitInterval StartLimitBurst StartLimitAction FailureAction RebootArgument RemainAfterExit
	ExitType GuessMainPID PIDFile BusName NotifyAccess NonBlocking FileDescriptorStoreMax FileDescriptorStorePreserve

	TimeoutSec TimeoutStartSec TimeoutStopSec TimeoutAbortSec TimeoutCleanSec TimeoutStartFailureMode
	TimeoutStopFailureMode RuntimeMaxSec RuntimeRandomizedExtraSec WatchdogSec WatchdogSignal ReloadSignal
	KillMode KillSignal RestartKillSignal FinalKillSignal SendSIGKILL SendSIGHUP IgnoreSIGPIPE RemoveIPC

	SyslogIdentifier SyslogFacility SyslogLevel SyslogLevelPrefix LogLevelMax LogRateLimitIntervalSec LogRateLimitBurst
	LogExtraFields LogFilterPatterns StandardInputText StandardInputData CoredumpFilter

	Slice Delegate DelegateSubgroup DisableControllers CPUAccounting MemoryAccounting IOAccounting BlockIOAccounting
	TasksAccounting IPAccounting CPUWeight StartupCPUWeight CPUShares StartupCPUShares CPUQuota CPUQuotaPeriodSec
	AllowedCPUs StartupAllowedCPUs IOWeight StartupIOWeight IODeviceWeight IOReadBandwidthMax IOWriteBandwidthMax
	IOReadIOPSMax IOWriteIOPSMax BlockIOWeight StartupBlockIOWeight MemoryMin MemoryLow DefaultMemoryMin
	DefaultMemoryLow MemorySwapMax MemoryZSwapMax MemoryPressureWatch MemoryPressureThresholdSec TasksMax
	OOMScoreAdjust OOMPolicy ManagedOOMSwap ManagedOOMMemoryPressure ManagedOOMMemoryPressureLimit ManagedOOMPreference
	Nice IOSchedulingClass IOSchedulingPriority TimerSlackNSec IPAddressAllow IPAddressDeny
	AllowedMemoryNodes StartupAllowedMemoryNodes StartupMemoryLow DefaultStartupMemoryLow StartupMemorySwapMax
	StartupMemoryZSwapMax MemoryZSwapWriteback IODeviceLatencyTargetSec BlockIODeviceWeight BlockIOReadBandwidth
	BlockIOWriteBandwidth CPUSchedulingResetOnFork ManagedOOMMemoryPressureDurationSec

	LimitRTTIME LimitCORE LimitNPROC LimitMEMLOCK LimitLOCKS LimitMSGQUEUE LimitSIGPENDING LimitNICE LimitRTPRIO
	LimitRSS UMask KeyringMode PassEnvironment RuntimeDirectoryMode RuntimeDirectoryPreserve StateDirectoryMode
	CacheDirectoryMode LogsDirectoryMode ConfigurationDirectoryMode`)

var (
	// ampleMemory matches a memory limit of at least 10 MiB or 1%. Under a tiny one, kubelet never comes to run.
	ampleMemory = lazy.Regexp(`^([1-9][0-9.]*[GT%]|[1-9][0-9]+M|[1-9][0-9]{4,}K|[1-9][0-9]{7,})$`)
	// firstCPU matches a list of processors that holds number 0. A node may lack any other, and then the start fails.
	firstCPU = lazy.Regexp(`(^|[ ,])0($|[ ,-])`)
)

// harmlessValues has the settings that are harmless only with certain values.
var harmlessValues = map[string]lazy.Pattern{
	"MemoryMax":   ampleMemory,
	"MemoryHigh":  ampleMemory,
	"MemoryLimit": ampleMemory,
	"CPUAffinity": firstCPU,
	"NUMAPolicy":  lazy.Regexp(`^(default|local)$`),
	// The kernel can refuse the real-time policies.
	"CPUSchedulingPolicy":   lazy.Regexp(`^(other|batch|idle)$`),
	"CPUSchedulingPriority": lazy.Regexp(`^0$`),
	// With far fewer than 100 open files, kubelet cannot even be loaded.
	"LimitNOFILE": lazy.Regexp(`^([1-9][0-9]{2,}|infinity)(:|$)`),
	// The usual stack has 8 MiB.
	"LimitSTACK": lazy.Regexp(`^(([89]|[1-9][0-9]+)M|[1-9][0-9]*G|8388608|[1-9][0-9]{7,}|infinity)(:|$)`),
}

// checkOtherSettings notes every [Service] setting that has no check and is not known to be harmless.
func (c *startCheck) checkOtherSettings() {
	for _, key := range slices.Sorted(maps.Keys(c.Settings)) {
		setting := c.Settings[key]
		if !c.isUnderstood(key, setting.Text) {
			c.dependsOn(setting.Origin, "the setting %s=", key)
		}
	}
}

func (c *startCheck) isUnderstood(key, value string) bool {
	switch allowedCPUs := c.Settings["AllowedCPUs"].Text; {
	case !unit.IsOn(value) || value == "infinity" || value == "infinity:infinity":
		return true
	case key == "CPUAffinity" && allowedCPUs != "" && !firstCPU().MatchString(allowedCPUs):
		return false
	case harmlessValues[key] != nil:
		return harmlessValues[key]().MatchString(value)
	}
	return slices.Contains(slices.Concat(checkedSettings, sandboxSwitches, harmlessSettings), key)
}
