package finding

const wiringTopic Topic = "The wiring"

// The rules about the wiring.
var (
	FlagsLost = wiringTopic.add(Rule{
		Code: "flags-lost", Level: Error, Subjects: []Subject{KubeletService, AnyFlag},
		Title: "kubeadm's flags do not reach kubelet",
		Doc: "kubeadm passes a node's labels, taints, provider ID and `kubeletExtraArgs` to kubelet through the file " +
			"`kubeadm-flags.env`. This service does not put that file's flags on kubelet's command line, so the node " +
			"joins without them, and nothing reports it. Have the service read the file and pass on " +
			"`$KUBELET_KUBEADM_ARGS`, or run `kubeletsvc install`.",
	})
	WrapperOpaque = wiringTopic.add(Rule{
		Code: "wrapper-opaque", Level: Warning,
		Title: "A script hides what kubelet gets",
		Doc: "kubelet is started through a script or a condition that cannot be judged without running it, so the " +
			"verdict is `unknown`. Verify the booted image with `verify_method` set to `live`, or run `kubeletsvc " +
			"install` to replace the wrapper.",
	})
	ValuesMangled = wiringTopic.add(Rule{
		Code: "values-mangled", Level: Error, Subjects: []Subject{KubeletService},
		Title: "A wrapper changes the values of flags",
		Doc: "The service's script delivers simple flags, but splits or expands values with the characters that the " +
			"message lists, so kubelet gets something other than kubeadm wrote. It is an error if plain values " +
			"suffer. Correct the script's quoting, or run `kubeletsvc install`.",
	})
	ProbeInconclusive = wiringTopic.add(Rule{
		Code: "probe-inconclusive", Level: Warning,
		Title: "The live check showed nothing",
		Doc: "The probe never saw kubelet start, what it saw contradicts the files, or the running kubelet's command " +
			"line cannot be read. The verdict is `unknown`. Remove the cause that the message gives and run as an " +
			"administrator, or set `verify_method` to `static`.",
	})
	FlagsFileUnreadable = wiringTopic.add(Rule{
		Code: "flags-file-unreadable", Level: Error,
		Title: "The flags file is malformed",
		Doc: "`kubeadm-flags.env` is half written or has unbalanced quotes, usually after an edit or a full disk. It " +
			"is an error if that loses a flag. Make the file one line of the form " +
			"`KUBELET_KUBEADM_ARGS=\"--name=value ...\"`.",
	})
	FlagsFileMangled = wiringTopic.add(Rule{
		Code: "flags-file-mangled", Level: Error,
		Title: "The service misreads the flags file",
		Doc: "The flags file has a byte-order mark, UTF-16, `export`, a backslash or a comment that its reader does " +
			"not understand, so flags are changed or lost. It is an error if a plain flag is lost. Save the file as " +
			"UTF-8 without a mark, in the form that kubeadm writes.",
	})
	FlagsFileWritable = wiringTopic.add(Rule{
		Code: "flags-file-writable", Level: Warning,
		Title: "Ordinary users can change the flags file",
		Doc: "On Windows, others than administrators can write the flags file or its folder. kubelet runs as the " +
			"system, so they could take over the node. Take their write access away with `icacls`, or run " +
			"`kubeletsvc install`.",
	})
	ExtraArgsUnread = wiringTopic.add(Rule{
		Code: "extra-args-unread", Level: Warning,
		Title: "Extra arguments are in a file that has no effect",
		Doc: "`KUBELET_EXTRA_ARGS` is set in a file that the service never reads, or the command does not use the " +
			"variable, or flags are in a `conf.d` file that our OpenRC script ignores. kubelet runs without them. " +
			"Move them to the file that the service reads, or to `extra_args`.",
	})
	ExtraArgsMasked = wiringTopic.add(Rule{
		Code: "extra-args-masked", Level: Warning,
		Title: "A later assignment replaces the extra arguments",
		Doc: "`KUBELET_EXTRA_ARGS` is set twice, and only the later value counts. Often that is the empty one in the " +
			"package's `/etc/default/kubelet`, which wins over any `Environment=` line. Put all the arguments in the " +
			"assignment that wins.",
	})
	FileMisread = wiringTopic.add(Rule{
		Code: "file-misread", Level: Warning,
		Title: "systemd cannot read a file as it was saved",
		Doc: "systemd passes over a unit or environment file in UTF-16, and a variable that follows a byte-order " +
			"mark or `export`. Those settings have no effect. Save the file as UTF-8 without a mark, and remove " +
			"`export`.",
	})
	EditMasked = wiringTopic.add(Rule{
		Code: "edit-masked", Level: Warning,
		Title: "An edit to the unit is hidden by our drop-in",
		Doc: "Our drop-in holds a copy of the unit's `ExecStart=`, and flags were added to the original afterwards. " +
			"kubelet never gets them. Run the install again to copy the command afresh.",
	})
	WiringVolatile = wiringTopic.add(Rule{
		Code: "wiring-volatile", Level: Warning,
		Title: "The wiring will not survive a reboot",
		Doc: "The flags arrive only through a file under `/run` or `/tmp`, or the unit needs such a file. It works " +
			"now, but a reboot or the capture of the image deletes the file. Move it under `/etc`.",
	})
	RestartScript = wiringTopic.add(Rule{
		Code: "restart-script-recreates-service", Level: Warning,
		Title: "RestartKubelet.ps1 would undo the wiring",
		Doc: "This script deletes the service and creates it again with a fixed command line. After its next run " +
			"kubeadm's flags no longer reach kubelet. Make it run `Restart-Service kubelet` and nothing else.",
	})
	LineIgnored = wiringTopic.add(Rule{
		Code: "line-ignored", Level: Warning,
		Title: "systemd ignores a line of the unit",
		Doc: "The line has an unknown setting, is in the wrong section, has no `=`, or is badly quoted. systemd logs " +
			"that and goes on without it. Correct the line. In `Environment=`, a value with spaces needs quotes " +
			"around the whole assignment.",
	})
	VariableUnused = wiringTopic.add(Rule{
		Code: "variable-unused", Level: Warning,
		Title: "A variable with kubelet flags is never used",
		Doc: "The service sets a variable to kubelet flags, but no command refers to it, so kubelet runs without " +
			"them. Add the variable to the command, or move the flags to `KUBELET_EXTRA_ARGS`.",
	})
	ExtraArgsLost = wiringTopic.add(Rule{
		Code: "extra-args-lost", Level: Error,
		Title: "The install's extra_args do not reach kubelet",
		Doc: "The install wrote `extra_args`, but they are not in the final command line, because something else of " +
			"the service replaces them. Remove the assignment or the command that the finding names, and install " +
			"again.",
	})
	ProbeSkipped = wiringTopic.add(Rule{
		Code: "probe-skipped", Level: Warning,
		Title: "The live probe was not used",
		Doc: "With `verify_method` at `auto`, the files were read and the service was not started, because a start " +
			"would not be safe here. The message says why. Remove that cause, or set `verify_method` to `static` to " +
			"say that reading is enough.",
	})
	PathWritable = wiringTopic.add(Rule{
		Code: "path-writable", Level: Warning,
		Title: "Ordinary users can change what kubelet runs",
		Doc: "On Windows, others than administrators can change a program, file or folder that steers kubelet. " +
			"kubelet runs as the system, so they could take over the node. Take their write access away with " +
			"`icacls`.",
	})
	RootDriveMoved = wiringTopic.add(Rule{
		Code: "root-drive-moved", Level: Warning,
		Title: "kubelet starts on another drive",
		Doc: "nssm starts kubelet in a folder outside the system drive. kubelet's root folder has no drive letter, " +
			"so it moves too, while volume mounts still look on the system drive. Set nssm's `AppDirectory` to a " +
			"folder on the system drive.",
	})
	KubeletPathUnused = wiringTopic.add(Rule{
		Code: "kubelet-path-unused", Level: Warning,
		Title: "kubelet_path is not the kubelet that the service runs",
		Doc: "The settings were judged against the program in `kubelet_path`, but the service starts another. That " +
			"is as intended in a check before an upgrade, and a `strict` verify says it only in `startup_note`. " +
			"Otherwise put the program in the other's place, or run `kubeletsvc install`.",
	})
)
