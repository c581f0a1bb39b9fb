package finding

const nodeTopic Topic = "A node and its configuration"

// The rules about a node and its configuration.
var (
	ProcessStale = nodeTopic.add(Rule{
		Code: "process-stale", Level: Warning,
		Title: "kubelet has not been restarted since a change",
		Doc: "The running kubelet is older than its files, or is not the program on disk, so it does not yet use " +
			"what was changed. `restart_required` is set. Correct any other findings, and then restart kubelet.",
	})
	ProcessLacksFlags = nodeTopic.add(Rule{
		Code: "process-lacks-flags", Level: Error,
		Title: "The running kubelet lacks kubeadm's flags",
		Doc: "kubelet started after the flags file was written, and still runs without flags from it. So the service " +
			"did not deliver them, or something else started kubelet. Run `kubeletsvc install`, and restart the " +
			"service.",
	})
	NeedsReregistration = nodeTopic.add(Rule{
		Code: "needs-reregistration", Level: Warning,
		Title: "A restart will not update the Node",
		Doc: "kubelet applies taints, labels and the provider ID only when the Node first registers, so restarting " +
			"with the right flags does not bring them back. Replace the machine, or drain and delete the Node and " +
			"then restart kubelet.",
	})
	ConfigUnreadable = nodeTopic.add(Rule{
		Code: "config-unreadable", Level: Error,
		Title: "A configuration file cannot be read",
		Doc: "A file or folder of kubelet's configuration is missing or does not parse. kubelet stops at that, and " +
			"its fields cannot be checked. Correct the file's YAML, or create the folder or file that `--config-dir` " +
			"or a link names.",
	})
	ConfigRejected = nodeTopic.add(Rule{
		Code: "config-rejected", Level: Error,
		Title: "kubelet refuses its configuration",
		Doc: "This release of kubelet refuses a configuration file, a field's value, or two fields together, and " +
			"exits at once. Correct the field in the file, patch or template that the finding names.",
	})
	ConfigDrift = nodeTopic.add(Rule{
		Code: "config-drift", Level: Error,
		Title: "A field differs from expected_config",
		Doc: "A file gives the field another value than `expected_config` does, so this node behaves unlike the " +
			"others. It is a warning for a field that a partial `expected_config` leaves out. Correct the file, or " +
			"accept the difference by adding `config-drift:FIELD` to `ignore_findings`.",
	})
	ConfigShadowed = nodeTopic.add(Rule{
		Code: "config-shadowed", Level: Error,
		Title: "A flag or a later file replaces a field",
		Doc: "Flags win over drop-ins, and later drop-ins over earlier ones, so the value that you set has no " +
			"effect. It is an error against `expected_config`, and a warning against `kubelet_config`. Remove the " +
			"setting that wins, or change the value there.",
	})
	ConfigNodeSpecific = nodeTopic.add(Rule{
		Code: "config-node-specific", Level: Warning,
		Title: "kubelet_config bakes in one node's value",
		Doc: "The field, such as `address` or `providerID`, differs on every node, but each machine from this image " +
			"would get the same value. Remove it from `kubelet_config`, and set it in the template.",
	})
	ConfigUnknownField = nodeTopic.add(Rule{
		Code: "config-unknown-field", Level: Warning,
		Title: "kubelet may ignore a field of kubelet_config",
		Doc: "The field is misspelt, is in the wrong place, or belongs to another release. kubelet starts without it " +
			"and only logs a line. Correct its name and its indentation, or remove it.",
	})
)
