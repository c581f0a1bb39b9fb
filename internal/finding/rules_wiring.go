package finding

const wiringTopic Topic = "The wiring"

// The rules about the wiring.
var (
	FlagsLost = wiringTopic.add(Rule{
		Code: "flags-lost", Level: Error, Subjects: []Subject{KubeletService},
		Title: "The flags file does not reach kubelet",
		Doc:   "The flags file does not reach kubelet.",
	})
	WrapperOpaque = wiringTopic.add(Rule{
		Code: "wrapper-opaque", Level: Warning,
		Title: "The static method cannot see through a script or condition",
		Doc:   "The static method cannot see through a script or condition, so the verdict is `unknown`.",
	})
	ValuesMangled = wiringTopic.add(Rule{
		Code: "values-mangled", Level: Error, Subjects: []Subject{KubeletService},
		Title: "A wrapper delivers simple flags",
		Doc: "A wrapper delivers simple flags, and mangles the values listed. Severity: warning; error for plain " +
			"values.",
	})
	ProbeInconclusive = wiringTopic.add(Rule{
		Code: "probe-inconclusive", Level: Warning,
		Title: "The probe or the process showed nothing",
		Doc:   "The probe or the process showed nothing, so the verdict is `unknown`.",
	})
	FlagsFileUnreadable = wiringTopic.add(Rule{
		Code: "flags-file-unreadable", Level: Error,
		Title: "The flags file is malformed or half written",
		Doc:   "The flags file is malformed or half written. Severity: error if a flag is lost.",
	})
	FlagsFileMangled = wiringTopic.add(Rule{
		Code: "flags-file-mangled", Level: Error,
		Title: "The file's reader trips on a byte-order mark",
		Doc: "The file's reader trips on a byte-order mark, UTF-16, `export`, a backslash or a comment. Severity: " +
			"error if a plain flag is lost.",
	})
	FlagsFileWritable = wiringTopic.add(Rule{
		Code: "flags-file-writable", Level: Warning,
		Title: "On Windows",
		Doc:   "On Windows, others than administrators can write the file or its folder.",
	})
	ExtraArgsUnread = wiringTopic.add(Rule{
		Code: "extra-args-unread", Level: Warning,
		Title: "KUBELET_EXTRA_ARGS is set in a file that the unit never reads",
		Doc: "`KUBELET_EXTRA_ARGS` is set in a file that the unit never reads, or the command does not use it; or " +
			"flags are in a `conf.d` file that our OpenRC script ignores.",
	})
	ExtraArgsMasked = wiringTopic.add(Rule{
		Code: "extra-args-masked", Level: Warning,
		Title: "A later assignment",
		Doc:   "A later assignment, often an empty one, replaces it.",
	})
	FileMisread = wiringTopic.add(Rule{
		Code: "file-misread", Level: Warning,
		Title: "systemd passes over a unit or environment file in UTF-16",
		Doc: "systemd passes over a unit or environment file in UTF-16, or a variable after a byte-order mark or " +
			"`export`.",
	})
	EditMasked = wiringTopic.add(Rule{
		Code: "edit-masked", Level: Warning,
		Title: "Flags were added to an ExecStart= after our drop-in had copied it",
		Doc:   "Flags were added to an `ExecStart=` after our drop-in had copied it; install again.",
	})
	WiringVolatile = wiringTopic.add(Rule{
		Code: "wiring-volatile", Level: Warning,
		Title: "The flags arrive only through a file under /run or /tmp",
		Doc: "The flags arrive only through a file under `/run` or `/tmp`, or the unit needs one, and a reboot " +
			"deletes it.",
	})
	RestartScript = wiringTopic.add(Rule{
		Code: "restart-script-recreates-service", Level: Warning,
		Title: "RestartKubelet.ps1 would bring back a fixed command line",
		Doc:   "`RestartKubelet.ps1` would bring back a fixed command line.",
	})
	LineIgnored = wiringTopic.add(Rule{
		Code: "line-ignored", Level: Warning,
		Title: "systemd ignores a line or part of one",
		Doc: "systemd ignores a line or part of one: an unknown or misplaced setting, a line with no `=`, or bad " +
			"quoting.",
	})
	VariableUnused = wiringTopic.add(Rule{
		Code: "variable-unused", Level: Warning,
		Title: "A variable holds kubelet flags",
		Doc:   "A variable holds kubelet flags, and no command uses it.",
	})
	ExtraArgsLost = wiringTopic.add(Rule{
		Code: "extra-args-lost", Level: Error,
		Title: "An install's own extra_args are not in the final command line",
		Doc:   "An install's own `extra_args` are not in the final command line.",
	})
	ProbeSkipped = wiringTopic.add(Rule{
		Code: "probe-skipped", Level: Warning,
		Title: "auto used the static method",
		Doc:   "`auto` used the static method, because a live probe would not be safe here.",
	})
	PathWritable = wiringTopic.add(Rule{
		Code: "path-writable", Level: Warning,
		Title: "On Windows",
		Doc:   "On Windows, others than administrators can change a program, file or folder that steers kubelet.",
	})
	RootDriveMoved = wiringTopic.add(Rule{
		Code: "root-drive-moved", Level: Warning,
		Title: "nssm starts kubelet on a drive other than the system's",
		Doc:   "nssm starts kubelet on a drive other than the system's, which moves kubelet's root folder.",
	})
	KubeletPathUnused = wiringTopic.add(Rule{
		Code: "kubelet-path-unused", Level: Warning,
		Title: "kubelet_path names another kubelet than the one that the service runs",
		Doc: "`kubelet_path` names another kubelet than the one that the service runs. A `strict` verify says so " +
			"in `startup_note` instead.",
	})
)
