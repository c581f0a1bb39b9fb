package finding

const commandTopic Topic = "The command line"

// The rules about the command line.
var (
	StrayWord = commandTopic.add(Rule{
		Code: "stray-word", Level: Error,
		Title: "An argument is not a flag",
		Doc: "kubelet takes only flags, and exits at any other word. The usual cause is a space in a value, or a " +
			"boolean written as `--name true`. Write `--name=value`, and quote a value that has spaces.",
	})
	EmptyArgument = commandTopic.add(Rule{
		Code: "empty-argument", Level: Error,
		Title: "An argument is empty",
		Doc: "An empty argument reaches kubelet, usually from `${NAME}` in a unit or `\"$NAME\"` in a script while " +
			"the variable is empty. kubelet exits at it. In a unit, write `$NAME` without braces, which gives no " +
			"argument when it is empty.",
	})
	LineBreak = commandTopic.add(Rule{
		Code: "line-break", Level: Error,
		Title: "An argument holds a line break",
		Doc: "A command that spans lines, as a Windows `binPath` can, passes the line break to kubelet within an " +
			"argument. It is an error if that breaks a flag. Write the command on one line, with spaces between the " +
			"arguments.",
	})
	JoinedFlags = commandTopic.add(Rule{
		Code: "joined-flags", Level: Warning,
		Title: "Two flags have become one argument",
		Doc: "Quotes, a no-break space or a single list item join two flags, so kubelet takes the second for part of " +
			"the first one's value. Give each flag an item of its own, or part them with a plain space outside any " +
			"quotes.",
	})
	LiteralQuotes = commandTopic.add(Rule{
		Code: "literal-quotes", Level: Error,
		Title: "A value is two quote characters",
		Doc: "The flag was meant to be empty, but no shell removes the quotes, so kubelet gets `\"\"` as its value. " +
			"It is an error where kubelet stops at that. Write `--name=` with nothing after it.",
	})
	FlagLacksValue = commandTopic.add(Rule{
		Code: "flag-lacks-value", Level: Error,
		Title: "A flag has no value",
		Doc: "The flag needs a value and has none, so kubelet takes the next flag for it, or exits if it is the " +
			"last. Often a variable was empty. Write `--name=value`, or remove the flag.",
	})
	FlagRejected = commandTopic.add(Rule{
		Code: "flag-rejected", Level: Error,
		Title: "kubelet refuses a flag",
		Doc: "This release of kubelet does not know the flag, has removed it, or refuses its value, as 1.35 does " +
			"`--pod-infra-container-image`. kubelet exits at once, and the machine never becomes a Node. Remove the " +
			"flag or correct its value, in the file or template that the finding names.",
	})
	GateRejected = commandTopic.add(Rule{
		Code: "feature-gate-rejected", Level: Error,
		Title: "kubelet refuses a feature gate",
		Doc: "The gate is unknown to this release, has been removed, is locked to the other value, or needs another " +
			"gate. kubelet exits at once. Remove the gate, or turn on the one that it needs. Gates are removed a few " +
			"releases after their feature becomes stable.",
	})
	KubeletRefuses = commandTopic.add(Rule{
		Code: "kubelet-refuses", Level: Error,
		Title: "The real kubelet refuses its settings",
		Doc: "The machine's own kubelet was asked to validate the final flags and configuration, and stopped at " +
			"something that our rules do not know. It would stop at a real start too. The message has kubelet's own " +
			"words; correct the setting that they name.",
	})
	FlagOverridden = commandTopic.add(Rule{
		Code: "flag-overridden", Level: Error,
		Title: "A later flag overrides one of kubeadm's",
		Doc: "The same flag comes again after kubeadm's, and kubelet uses only the last. With " +
			"`--register-with-taints`, for example, the Node registers without the template's taints. Remove the " +
			"later flag from the image, and set the value in the template.",
	})
	BakedNodeFlag = commandTopic.add(Rule{
		Code: "baked-node-flag", Level: Warning,
		Title: "The image fixes a flag that belongs to each node",
		Doc: "The image sets `--register-with-taints`, `--cloud-provider`, `--node-ip` or `--provider-id` after " +
			"kubeadm's flags, so no template can set it. Remove it from the image, and pass it through the " +
			"template's `nodeRegistration`.",
	})
	BakedHostname = commandTopic.add(Rule{
		Code: "baked-hostname", Level: Warning,
		Title: "The image fixes the node's name",
		Doc: "The image has a fixed `--hostname-override`, so every machine from it claims the same Node. Remove the " +
			"flag. kubelet takes the host's name by itself, and kubeadm passes `nodeRegistration.name`.",
	})
	WindowsFlagMissing = commandTopic.add(Rule{
		Code: "windows-flag-missing", Level: Error,
		Title: "A flag that Windows needs is missing",
		Doc: "kubeadm's configuration is written for Linux, so a Windows kubelet needs `--cgroups-per-qos=false`, " +
			"`--enforce-node-allocatable=` and `--resolv-conf=`. It is an error where kubelet stops without the " +
			"flag. Add it to the service, or run `kubeletsvc install`.",
	})
	RequiredFlagMissing = commandTopic.add(Rule{
		Code: "required-flag-missing", Level: Error,
		Title: "A flag of require_flags is not in effect",
		Doc: "You asked for this flag with `require_flags`, but the final command line lacks it or gives it another " +
			"value. Add it to `extra_args` or to the template. kubeadm's own flags exist only after a join, or with " +
			"`kubeadm_config`.",
	})
	KubeletNewer = commandTopic.add(Rule{
		Code: "kubelet-newer", Level: Warning,
		Title: "kubelet is newer than any release that kubeletsvc knows",
		Doc: "Its flags and configuration were judged by the rules of the newest release that kubeletsvc knows. " +
			"A newer kubelet may have removed a flag or a feature gate, and then does not start. Use a newer " +
			"kubeletsvc, or verify a booted guest, where kubelet itself is asked.",
	})
	UpgradeRemovesFlag = commandTopic.add(Rule{
		Code: "upgrade-removes-flag", Level: Warning,
		Title: "The new kubelet needs kubeadm upgrade first",
		Doc: "kubeadm up to 1.34 writes `--pod-infra-container-image` on every node, and kubelet 1.35 refuses it. " +
			"`kubeadm upgrade` takes it out of the flags file. Run that before you restart the node's new kubelet.",
	})
)
