package finding

const commandTopic Topic = "The command line"

// The rules about the command line.
var (
	StrayWord = commandTopic.add(Rule{
		Code: "stray-word", Level: Error,
		Title: "An argument is not a flag",
		Doc:   "An argument is not a flag.",
	})
	EmptyArgument = commandTopic.add(Rule{
		Code: "empty-argument", Level: Error,
		Title: "An argument is empty",
		Doc:   "An argument is empty.",
	})
	LineBreak = commandTopic.add(Rule{
		Code: "line-break", Level: Error,
		Title: "An argument holds a line break",
		Doc: "An argument holds a line break, as from a Windows binPath that spans lines. Severity: warning; error " +
			"if it breaks a flag.",
	})
	JoinedFlags = commandTopic.add(Rule{
		Code: "joined-flags", Level: Warning,
		Title: "Quotes",
		Doc:   "Quotes, a no-break space or one list item make two flags one argument.",
	})
	LiteralQuotes = commandTopic.add(Rule{
		Code: "literal-quotes", Level: Error,
		Title: "A value is the two characters \"\"",
		Doc:   "A value is the two characters `\"\"`. Severity: error where kubelet stops at it.",
	})
	FlagLacksValue = commandTopic.add(Rule{
		Code: "flag-lacks-value", Level: Error,
		Title: "A flag with no value would take the next one for it",
		Doc:   "A flag with no value would take the next one for it.",
	})
	FlagRejected = commandTopic.add(Rule{
		Code: "flag-rejected", Level: Error,
		Title: "This kubelet refuses the flag or its value",
		Doc: "This kubelet refuses the flag or its value, as 1.35 does `--pod-infra-container-image`. Severity: " +
			"error if certain.",
	})
	GateRejected = commandTopic.add(Rule{
		Code: "feature-gate-rejected", Level: Error,
		Title: "A feature gate is unknown",
		Doc: "A feature gate is unknown, removed or locked in this kubelet, or needs another. Severity: error if " +
			"certain.",
	})
	KubeletRefuses = commandTopic.add(Rule{
		Code: "kubelet-refuses", Level: Error,
		Title: "The real kubelet refuses something that our rules do not know",
		Doc:   "The real kubelet refuses something that our rules do not know.",
	})
	FlagOverridden = commandTopic.add(Rule{
		Code: "flag-overridden", Level: Error,
		Title: "A later last-wins flag",
		Doc:   "A later last-wins flag, such as `--register-with-taints`, overrides one in the file.",
	})
	BakedNodeFlag = commandTopic.add(Rule{
		Code: "baked-node-flag", Level: Warning,
		Title: "A --register-with-taints",
		Doc: "A `--register-with-taints`, `--cloud-provider`, `--node-ip` or `--provider-id` would override " +
			"kubeadm's.",
	})
	BakedHostname = commandTopic.add(Rule{
		Code: "baked-hostname", Level: Warning,
		Title: "An image has a fixed --hostname-override",
		Doc:   "An image has a fixed `--hostname-override`.",
	})
	WindowsFlagMissing = commandTopic.add(Rule{
		Code: "windows-flag-missing", Level: Error,
		Title: "--cgroups-per-qos=false",
		Doc: "`--cgroups-per-qos=false`, `--enforce-node-allocatable=` or `--resolv-conf=` is missing. Severity: " +
			"error where kubelet stops at it.",
	})
	RequiredFlagMissing = commandTopic.add(Rule{
		Code: "required-flag-missing", Level: Error,
		Title: "An entry of require_flags is not in effect",
		Doc:   "An entry of `require_flags` is not in effect.",
	})
)
