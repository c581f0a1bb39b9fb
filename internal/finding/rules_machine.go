package finding

const machineTopic Topic = "The machine and its files"

// The rules about the machine and its files.
var (
	FileMissing = machineTopic.add(Rule{
		Code: "file-missing", Level: Error,
		Title: "The --config file",
		Doc: "The `--config` file, the kubeconfig, the client certificate that it names, the client CA, or the " +
			"serving certificate or key does not exist. The files that kubeadm writes are expected only once the " +
			"node has joined. Severity: gap.",
	})
	CertificateInvalid = machineTopic.add(Rule{
		Code: "certificate-invalid", Level: Error,
		Title: "The client CA",
		Doc: "The client CA, or the client or serving certificate or its key, is not in its file in PEM form. " +
			"Severity: gap.",
	})
	KubeconfigInvalid = machineTopic.add(Rule{
		Code: "kubeconfig-invalid", Level: Error,
		Title: "A node's kubeconfig is empty or does not parse",
		Doc:   "A node's kubeconfig is empty or does not parse, and there is no bootstrap file. Severity: gap.",
	})
	ReservationTooLarge = machineTopic.add(Rule{
		Code: "reservation-too-large", Level: Error,
		Title: "More CPUs or memory are reserved than a booted Linux node has",
		Doc: "More CPUs or memory are reserved than a booted Linux node has. An image is not judged. Severity: " +
			"gap.",
	})
	ResolverMissing = machineTopic.add(Rule{
		Code: "resolver-missing", Level: Warning,
		Title: "resolvConf names a file that does not exist",
		Doc:   "`resolvConf` names a file that does not exist, so kubelet starts but no pod does.",
	})
	ProviderMissing = machineTopic.add(Rule{
		Code: "credential-provider-missing", Level: Error,
		Title: "One of the two flags",
		Doc:   "One of the two flags, the file, the folder or a provider's program is missing. Severity: gap.",
	})
	ProviderInvalid = machineTopic.add(Rule{
		Code: "credential-provider-invalid", Level: Error,
		Title: "kubelet refuses the CredentialProviderConfig",
		Doc: "kubelet refuses the `CredentialProviderConfig`, as it does without `defaultCacheDuration`. Severity: " +
			"gap.",
	})
	SwapOn = machineTopic.add(Rule{
		Code: "swap-on", Level: Error,
		Title: "Swap is on",
		Doc: "Swap is on, or fstab, a swap unit, zram or a template turns it on at boot, and `failSwapOn` is not " +
			"false. Severity: gap; warning if only a later boot may turn it on.",
	})
	CgroupV1 = machineTopic.add(Rule{
		Code: "cgroup-v1", Level: Error,
		Title: "The machine uses cgroup v1",
		Doc: "The machine uses cgroup v1, which kubelet refuses from 1.35 unless `failCgroupV1` is false. " +
			"Severity: gap; warning for a kernel argument.",
	})
	KernelSetting = machineTopic.add(Rule{
		Code: "kernel-setting", Level: Error,
		Title: "protectKernelDefaults is set",
		Doc: "`protectKernelDefaults` is set, and a kernel setting is not as kubelet wants it, now or by " +
			"`sysctl.d`. Severity: gap; warning if only a later boot may change it.",
	})
	RuntimeAbsent = machineTopic.add(Rule{
		Code: "runtime-absent", Level: Error,
		Title: "No container runtime is installed",
		Doc: "No container runtime is installed, its systemd unit is masked or on a booted machine lacks its " +
			"program, or nothing serves kubelet's runtime or image socket. Severity: gap; warning if an unknown " +
			"runtime may serve it.",
	})
	CRIDisabled = machineTopic.add(Rule{
		Code: "cri-disabled", Level: Error,
		Title: "containerd's configuration",
		Doc:   "containerd's configuration, or a file that it imports, disables the CRI plugin. Severity: gap.",
	})
	RuntimeConfigBroken = machineTopic.add(Rule{
		Code: "runtime-config-broken", Level: Error,
		Title: "containerd's configuration does not parse",
		Doc: "containerd's configuration does not parse, or has a missing import, a plugin's short name, an " +
			"unknown snapshotter or default runtime, `mirrors` beside `config_path`, or in 1.x `systemd_cgroup`. " +
			"Severity: gap; warning if some containerd may accept it.",
	})
	CgroupDriverDiffers = machineTopic.add(Rule{
		Code: "cgroup-driver-differs", Level: Error,
		Title: "containerd and kubelet use different cgroup drivers",
		Doc: "containerd and kubelet use different cgroup drivers. From kubelet 1.31 with containerd 2.0, kubelet " +
			"takes containerd's, and this is no fault.",
	})
	KubeadmMissing = machineTopic.add(Rule{
		Code: "kubeadm-missing", Level: Error,
		Title: "A machine that has not joined has no kubeadm beside kubelet or on PATH",
		Doc: "A machine that has not joined has no kubeadm beside kubelet or on `PATH`. One that is cut short is " +
			"an error with a template.",
	})
	VersionSkew = machineTopic.add(Rule{
		Code: "version-skew", Level: Error,
		Title: "kubelet is of a newer minor release than kubeadm",
		Doc:   "kubelet is of a newer minor release than kubeadm, or before a join is more than three behind it.",
	})
	StaleState = machineTopic.add(Rule{
		Code: "stale-state", Level: Error,
		Title: "A machine that is not a node has a kubeconfig",
		Doc:   "A machine that is not a node has a kubeconfig, a certificate or a flags file from an earlier join.",
	})
	CheckpointPolicy = machineTopic.add(Rule{
		Code: "checkpoint-policy", Level: Error,
		Title: "The CPU or memory manager's checkpoint was saved under another policy",
		Doc:   "The CPU or memory manager's checkpoint was saved under another policy. Severity: gap.",
	})
	CheckpointCorrupt = machineTopic.add(Rule{
		Code: "checkpoint-corrupt", Level: Error,
		Title: "Such a checkpoint is empty or corrupt",
		Doc:   "Such a checkpoint is empty or corrupt. Severity: gap.",
	})
)
