package finding

const runTopic Topic = "The run"

// The rules about the run.
var (
	FlagsDropped = runTopic.add(Rule{
		Code: "flags-dropped", Level: Warning,
		Title: "The service taken over had flags that the new one lacks",
		Doc:   "The service taken over had flags that the new one lacks.",
	})
	EnvironmentDropped = runTopic.add(Rule{
		Code: "environment-dropped", Level: Warning,
		Title: "The nssm service taken over set variables that the new one lacks",
		Doc:   "The nssm service taken over set variables that the new one lacks.",
	})
	FileKept = runTopic.add(Rule{
		Code: "file-kept", Level: Warning,
		Title: "A removal",
		Doc:   "A removal, a recovery or a probe kept, or moved aside, a file or service that others had changed.",
	})
	SettingUnsupported = runTopic.add(Rule{
		Code: "setting-unsupported", Level: Warning,
		Title: "This system lacks a setting",
		Doc:   "This system lacks a setting, such as recovery actions, so it was left out.",
	})
	RunInterrupted = runTopic.add(Rule{
		Code: "run-interrupted", Level: Error,
		Title: "An earlier run was killed",
		Doc:   "An earlier run was killed. Severity: warning; error if it could not be undone.",
	})
	CodeUnknown = runTopic.add(Rule{
		Code: "code-unknown", Level: Warning,
		Title: "An entry of ignore_findings is no code of this release",
		Doc: "An entry of `ignore_findings` is no code of this release. Under `strict` only a near miss is " +
			"reported, so that a newer release's code does not fail the run.",
	})
	ImageStale = runTopic.add(Rule{
		Code: "image-stale", Level: Warning,
		Title: "The image has a journal or registry log that a boot would replay",
		Doc: "The image has a journal or registry log that a boot would replay, so the verdict is `unknown` and " +
			"errors become warnings.",
	})
	ImageUnreadable = runTopic.add(Rule{
		Code: "image-unreadable", Level: Warning,
		Title: "The checks need a part of the image that cannot be read",
		Doc: "The checks need a part of the image that cannot be read, so the verdict is `unknown` and other " +
			"findings are left out.",
	})
)
