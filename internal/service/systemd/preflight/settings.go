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

// ampleMemory matches a memory limit of at least 10 MiB or 1%. Under a tiny one, the process dies before it is kubelet.
var ampleMemory = lazy.Regexp(`^([1-9][0-9.]*[GT%]|[1-9][0-9]+M|[1-9][0-9]{4,}K|[1-9][0-9]{7,})$`)

// ampleOpenFiles matches a limit of at least 100 open files. Under a tiny one, kubelet cannot even be loaded.
var ampleOpenFiles = lazy.Regexp(`^([1-9][0-9]{2,}|infinity)(:|$)`)

// ampleStack matches a stack limit of at least the usual 8 MiB.
var ampleStack = lazy.Regexp(`^(([89]|[1-9][0-9]+)M|[1-9][0-9]*G|8388608|[1-9][0-9]{7,}|infinity)(:|$)`)

// firstCPU matches a list of processors that holds number 0. A node may lack any other, and then the start fails.
var firstCPU = lazy.Regexp(`(^|[ ,])0($|[ ,-])`)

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
	switch {
	case !unit.IsOn(value) || value == "infinity" || value == "infinity:infinity":
		return true
	case key == "CPUAffinity":
		allowed := c.Settings["AllowedCPUs"].Text
		return firstCPU().MatchString(value) && (allowed == "" || firstCPU().MatchString(allowed))
	case key == "CPUSchedulingPolicy":
		// The kernel can refuse the real-time policies.
		return value == "other" || value == "batch" || value == "idle"
	case key == "CPUSchedulingPriority":
		return value == "0"
	case key == "NUMAPolicy":
		return value == "default" || value == "local"
	case key == "LimitSTACK":
		return ampleStack().MatchString(value)
	case key == "MemoryMax" || key == "MemoryHigh" || key == "MemoryLimit":
		return ampleMemory().MatchString(value)
	case key == "LimitNOFILE":
		return ampleOpenFiles().MatchString(value)
	}
	return slices.Contains(slices.Concat(checkedSettings, sandboxSwitches, harmlessSettings), key)
}
