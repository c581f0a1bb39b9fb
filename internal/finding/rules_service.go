package finding

const serviceTopic Topic = "The service"

// The rules about the service.
var (
	ServiceMissing = serviceTopic.add(Rule{
		Code: "service-missing", Level: Error, Subjects: []Subject{KubeletService},
		Title: "There is no kubelet service",
		Doc: "The machine has no service named `kubelet`. kubeadm starts kubelet through that service, so a join " +
			"waits and then fails. Run `kubeletsvc install`, or install the package that provides the service.",
	})
	ServiceMasked = serviceTopic.add(Rule{
		Code: "service-masked", Level: Error, Subjects: []Subject{KubeletService},
		Title: "The kubelet unit is masked",
		Doc: "The unit is an empty file or a link to `/dev/null`, so systemd refuses to start it, even for kubeadm. " +
			"Run `systemctl unmask kubelet`, and take the masking step out of the build.",
	})
	ServiceDisabled = serviceTopic.add(Rule{
		Code: "service-disabled", Level: Error, Subjects: []Subject{KubeletService},
		Title: "kubelet does not start at boot",
		Doc: "The service is not enabled, so the node drops out of the cluster at its next reboot. That is a " +
			"warning. On Windows the start type Disabled also blocks kubeadm's start, which is an error. Enable the " +
			"service, or set its start type to Automatic.",
	})
	ServiceBroken = serviceTopic.add(Rule{
		Code: "service-broken", Level: Error, Subjects: []Subject{KubeletService},
		Title: "The service manager cannot start the service",
		Doc: "The manager refuses the definition, or the service needs a file, folder, program or account that is " +
			"missing, or its command is too long for the system, or the manager would kill kubelet as a failed " +
			"start. kubelet never gets to run. Correct the line that the finding names.",
	})
	KubeletMissing = serviceTopic.add(Rule{
		Code: "kubelet-missing", Level: Error,
		Title: "The kubelet program is missing or cannot run",
		Doc: "The program that the service or `kubelet_path` names does not exist, is cut short, is on a `noexec` " +
			"mount, is built for another machine, or is not kubelet. Every start fails. Put a whole kubelet for this " +
			"architecture there, or correct the path.",
	})
	StartHangs = serviceTopic.add(Rule{
		Code: "start-hangs", Level: Warning,
		Title: "Starting the service never returns",
		Doc: "The unit's `Type=` makes systemd wait for something that kubelet never does, so `systemctl restart` " +
			"hangs, and kubeadm with it. Remove the `Type=` line.",
	})
	NoRestartPolicy = serviceTopic.add(Rule{
		Code: "no-restart-policy", Level: Warning,
		Title: "kubelet is not restarted when it fails",
		Doc: "kubelet exits until kubeadm has written its configuration, and also when the runtime is late. A " +
			"service that gives up then leaves the node down. Restart it without limit: `Restart=always` with " +
			"`RestartSec=10` on systemd, or recovery actions on Windows.",
	})
	RuntimeMissing = serviceTopic.add(Rule{
		Code: "runtime-missing", Level: Error,
		Title: "The service depends on one that is not installed",
		Doc: "kubelet's service names another, usually the container runtime's, that does not exist. With " +
			"`Requires=` or OpenRC's `need` kubelet cannot start, which is an error. Install that service, or set " +
			"`runtime_service` to the right name or to `none`.",
	})
	SCMUnanswered = serviceTopic.add(Rule{
		Code: "scm-unanswered", Level: Error, Subjects: []Subject{KubeletService},
		Title: "Windows' service manager gets no answer, or two",
		Doc: "Exactly one program must tell Windows that the service has started. If none does, the start fails with " +
			"error 1053. If nssm and kubelet both do, kubelet exits. Pass `--windows-service` when Windows starts " +
			"kubelet itself, and leave it out under nssm.",
	})
	StartFailed = serviceTopic.add(Rule{
		Code: "start-failed", Level: Error,
		Title: "The service failed to start in the live probe",
		Doc: "The real service manager tried the service with a stand-in for kubelet, and the start failed. It would " +
			"fail for kubeadm too. The message has the manager's reason, which is often a failing `ExecStartPre=`. " +
			"Correct that, and verify again.",
	})
	KubeletDown = serviceTopic.add(Rule{
		Code: "kubelet-down", Level: Error,
		Title: "A node's kubelet is stopped or keeps crashing",
		Doc: "The machine has joined a cluster, but its kubelet is not running steadily, so the Node is or will be " +
			"NotReady. In an install this is a warning. Correct the other findings or the cause in kubelet's log, " +
			"and restart the service.",
	})
)
