package finding

const runTopic Topic = "The run"

// The rules about the run.
var (
	FlagsDropped = runTopic.add(Rule{
		Code: "flags-dropped", Level: Warning,
		Title: "The old service had flags that the new one lacks",
		Doc: "The install took over a service whose command line had these flags, and kubelet no longer gets them. " +
			"Put those that every node needs in `extra_args`. Pass a node's own values through kubeadm's " +
			"`kubeletExtraArgs`.",
	})
	EnvironmentDropped = runTopic.add(Rule{
		Code: "environment-dropped", Level: Warning,
		Title: "The old service had variables that the new one lacks",
		Doc: "The install took over a service that set these variables, such as a proxy, and kubelet no longer gets " +
			"them. Put those that are still needed in `environment`.",
	})
	FileKept = runTopic.add(Rule{
		Code: "file-kept", Level: Warning,
		Title: "Somebody's change was kept",
		Doc: "A file or service that was to be removed or restored had been changed by others, so it was left in " +
			"place or copied aside. Nothing was lost. Carry over what is still needed, and delete the rest.",
	})
	SettingUnsupported = runTopic.add(Rule{
		Code: "setting-unsupported", Level: Warning,
		Title: "This system lacks a setting",
		Doc: "The install left out a setting that this system does not support, such as recovery actions or a " +
			"firewall rule. All else was installed. Set it up by other means if the node needs it.",
	})
	RunInterrupted = runTopic.add(Rule{
		Code: "run-interrupted", Level: Error,
		Title: "An earlier run was killed",
		Doc: "A run was killed while it was changing the machine. If its changes have now been undone, nothing more " +
			"is needed. If they could not be, this is an error: remove the cause that the message gives, and run " +
			"again as an administrator.",
	})
	CodeUnknown = runTopic.add(Rule{
		Code: "code-unknown", Level: Warning,
		Title: "ignore_findings has an unknown code",
		Doc: "The entry is no code of this release, so it ignores nothing. Correct its spelling; `kubeletsvc " +
			"explain` lists the codes. Under `strict` only a near miss is reported, so that a newer release's code " +
			"does not fail the run.",
	})
	ImageStale = runTopic.add(Rule{
		Code: "image-stale", Level: Warning,
		Title: "The image was not shut down cleanly",
		Doc: "Its file system has a journal, or its registry a log, that a boot would replay. The files that we read " +
			"may be out of date, so the verdict is `unknown`. Shut the guest down before the disk is captured, or " +
			"verify in the booted guest.",
	})
	ImageUnreadable = runTopic.add(Rule{
		Code: "image-unreadable", Level: Warning,
		Title: "A needed part of the image cannot be read",
		Doc: "The checks need files that lie where we cannot read them, such as on another disk or in an unsupported " +
			"file system. The verdict is `unknown`, and other findings are left out. Mount the whole image and give " +
			"that folder as `root`, or verify in the booted guest.",
	})
)
