package finding

const serviceTopic Topic = "The service"

// The rules about the service.
var (
	ServiceMissing = serviceTopic.add(Rule{
		Code: "service-missing", Level: Error, Subjects: []Subject{KubeletService},
		Title: "There is no service named kubelet",
		Doc:   "There is no service named `kubelet`.",
	})
	ServiceMasked = serviceTopic.add(Rule{
		Code: "service-masked", Level: Error, Subjects: []Subject{KubeletService},
		Title: "The unit is masked",
		Doc:   "The unit is masked.",
	})
	ServiceDisabled = serviceTopic.add(Rule{
		Code: "service-disabled", Level: Error, Subjects: []Subject{KubeletService},
		Title: "It does not start at boot",
		Doc:   "It does not start at boot. Severity: warning; error if Disabled on Windows.",
	})
	ServiceBroken = serviceTopic.add(Rule{
		Code: "service-broken", Level: Error, Subjects: []Subject{KubeletService},
		Title: "The manager refuses the definition",
		Doc: "The manager refuses the definition, a file, folder, program or account that it needs is missing, the " +
			"command is over the system's size limit, or the manager would kill kubelet as a failed start.",
	})
	KubeletMissing = serviceTopic.add(Rule{
		Code: "kubelet-missing", Level: Error,
		Title: "The kubelet that it runs does not exist",
		Doc: "The kubelet that it runs does not exist, is cut short, is on a `noexec` mount, or is a file that " +
			"this machine cannot run; or `kubelet_path` is not executable, or is another program.",
	})
	StartHangs = serviceTopic.add(Rule{
		Code: "start-hangs", Level: Warning,
		Title: "The unit's Type= makes systemctl restart",
		Doc:   "The unit's `Type=` makes `systemctl restart`, and so kubeadm, wait for ever.",
	})
	NoRestartPolicy = serviceTopic.add(Rule{
		Code: "no-restart-policy", Level: Warning,
		Title: "A failing kubelet is not retried for good",
		Doc:   "A failing kubelet is not retried for good.",
	})
	RuntimeMissing = serviceTopic.add(Rule{
		Code: "runtime-missing", Level: Error,
		Title: "It depends on a service that is not installed",
		Doc: "It depends on a service that is not installed. On Windows a later build step may install it, and a " +
			"live probe settles the matter. Severity: warning; error for `Requires=` and `need`.",
	})
	SCMUnanswered = serviceTopic.add(Rule{
		Code: "scm-unanswered", Level: Error, Subjects: []Subject{KubeletService},
		Title: "Nothing answers Windows' service control manager",
		Doc:   "Nothing answers Windows' service control manager, or both nssm and kubelet would.",
	})
	StartFailed = serviceTopic.add(Rule{
		Code: "start-failed", Level: Error,
		Title: "The live probe's start failed",
		Doc:   "The live probe's start failed.",
	})
	KubeletDown = serviceTopic.add(Rule{
		Code: "kubelet-down", Level: Error,
		Title: "A joined node's kubelet is crash-looping or stopped",
		Doc:   "A joined node's kubelet is crash-looping or stopped. Severity: error; warning in an install.",
	})
)
