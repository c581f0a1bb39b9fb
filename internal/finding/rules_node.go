package finding

const nodeTopic Topic = "A node and its configuration"

// The rules about a node and its configuration.
var (
	ProcessStale = nodeTopic.add(Rule{
		Code: "process-stale", Level: Warning,
		Title: "kubelet is older than its files",
		Doc:   "kubelet is older than its files, or is not the program on disk; `restart_required` is set.",
	})
	ProcessLacksFlags = nodeTopic.add(Rule{
		Code: "process-lacks-flags", Level: Error,
		Title: "kubelet is newer than the flags file",
		Doc:   "kubelet is newer than the flags file, yet lacks flags from it.",
	})
	NeedsReregistration = nodeTopic.add(Rule{
		Code: "needs-reregistration", Level: Warning,
		Title: "A restart will not bring back these taints or labels",
		Doc:   "A restart will not bring back these taints or labels, or the provider ID.",
	})
	ConfigUnreadable = nodeTopic.add(Rule{
		Code: "config-unreadable", Level: Error,
		Title: "A configuration file or folder cannot be read",
		Doc: "A configuration file or folder cannot be read. Severity: error if a file does not parse, a " +
			"configuration option is set, or a node's `--config-dir` or a drop-in that it links to is missing.",
	})
	ConfigRejected = nodeTopic.add(Rule{
		Code: "config-rejected", Level: Error,
		Title: "This kubelet refuses a configuration file",
		Doc: "This kubelet refuses a configuration file, a field's value, or two fields together. Severity: error " +
			"if certain.",
	})
	ConfigDrift = nodeTopic.add(Rule{
		Code: "config-drift", Level: Error,
		Title: "A file sets a field otherwise than expected",
		Doc: "A file sets a field otherwise than expected. Severity: error; warning for fields that a partial " +
			"`expected_config` leaves out.",
	})
	ConfigShadowed = nodeTopic.add(Rule{
		Code: "config-shadowed", Level: Error,
		Title: "A flag or a later file replaces a field",
		Doc: "A flag or a later file replaces a field. Severity: error against `expected_config`, except for " +
			"`--v`; warning against `kubelet_config`.",
	})
	ConfigNodeSpecific = nodeTopic.add(Rule{
		Code: "config-node-specific", Level: Warning,
		Title: "kubelet_config bakes in a field such as address",
		Doc:   "`kubelet_config` bakes in a field such as `address`.",
	})
	ConfigUnknownField = nodeTopic.add(Rule{
		Code: "config-unknown-field", Level: Warning,
		Title: "kubelet_config has a field that kubelet may ignore",
		Doc:   "`kubelet_config` has a field that kubelet may ignore.",
	})
)
