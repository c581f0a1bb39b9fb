package report

// Code names a kind of finding. Codes never change; docs/findings.md explains each.
type Code string

// Whether the service starts kubelet.
const (
	ServiceMissing  Code = "service-missing"
	ServiceMasked   Code = "service-masked"
	ServiceDisabled Code = "service-disabled"
	ServiceBroken   Code = "service-broken"
	KubeletMissing  Code = "kubelet-missing"
	NoRestartPolicy Code = "no-restart-policy"
	RuntimeMissing  Code = "runtime-missing"
	SCMUnanswered   Code = "scm-unanswered"
	StartFailed     Code = "start-failed"
	StartHangs      Code = "start-hangs"
)

// Whether the flags arrive.
const (
	FlagsLost           Code = "flags-lost"
	WrapperOpaque       Code = "wrapper-opaque"
	ValuesMangled       Code = "values-mangled"
	ProbeInconclusive   Code = "probe-inconclusive"
	FlagsFileUnreadable Code = "flags-file-unreadable"
	FlagsFileMangled    Code = "flags-file-mangled"
	FlagsFileWritable   Code = "flags-file-writable"
	ExtraArgsUnread     Code = "extra-args-unread"
	ExtraArgsMasked     Code = "extra-args-masked"
	FileMisread         Code = "file-misread"
	EditMasked          Code = "edit-masked"
	WiringVolatile      Code = "wiring-volatile"
	RestartScript       Code = "restart-script-recreates-service"
	LineIgnored         Code = "line-ignored"
	VariableUnused      Code = "variable-unused"
	ExtraArgsLost       Code = "extra-args-lost"
	ProbeSkipped        Code = "probe-skipped"
	PathWritable        Code = "path-writable"
	RootDriveMoved      Code = "root-drive-moved"
	KubeletPathUnused   Code = "kubelet-path-unused"
)

// The final command line.
const (
	StrayWord           Code = "stray-word"
	EmptyArgument       Code = "empty-argument"
	LineBreak           Code = "line-break"
	JoinedFlags         Code = "joined-flags"
	LiteralQuotes       Code = "literal-quotes"
	FlagLacksValue      Code = "flag-lacks-value"
	FlagRejected        Code = "flag-rejected"
	FlagOverridden      Code = "flag-overridden"
	BakedNodeFlag       Code = "baked-node-flag"
	BakedHostname       Code = "baked-hostname"
	WindowsFlagMissing  Code = "windows-flag-missing"
	RequiredFlagMissing Code = "required-flag-missing"
)

// A running node and its configuration.
const (
	ProcessStale        Code = "process-stale"
	ProcessLacksFlags   Code = "process-lacks-flags"
	NeedsReregistration Code = "needs-reregistration"
	ConfigUnreadable    Code = "config-unreadable"
	ConfigDrift         Code = "config-drift"
	ConfigShadowed      Code = "config-shadowed"
	ConfigNodeSpecific  Code = "config-node-specific"
	ConfigUnknownField  Code = "config-unknown-field"
)

// The run itself.
const (
	FlagsDropped       Code = "flags-dropped"
	EnvironmentDropped Code = "environment-dropped"
	FileKept           Code = "file-kept"
	SettingUnsupported Code = "setting-unsupported"
	RunInterrupted     Code = "run-interrupted"
	ImageStale         Code = "image-stale"
	ImageUnreadable    Code = "image-unreadable"
)
