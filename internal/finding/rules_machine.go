package finding

const machineTopic Topic = "The machine and its files"

// The rules about the machine and its files.
var (
	FileMissing = machineTopic.add(Rule{
		Code: "file-missing", Level: Error,
		Title: "A file that kubelet needs does not exist",
		Doc: "kubelet exits without its `--config` file, kubeconfig, client certificate, client CA, or serving " +
			"certificate and key. The files that kubeadm writes are expected only once the node has joined. Put the " +
			"file in the image or in the template's `files`, or correct the path.",
	})
	CertificateInvalid = machineTopic.add(Rule{
		Code: "certificate-invalid", Level: Error,
		Title: "A certificate or key is not in PEM form",
		Doc: "The file of the client CA, or of the client or serving certificate or its key, is empty or holds " +
			"something else. kubelet exits when it loads it. Replace it with the PEM text, which begins with " +
			"`-----BEGIN`.",
	})
	KubeconfigInvalid = machineTopic.add(Rule{
		Code: "kubeconfig-invalid", Level: Error,
		Title: "The node's kubeconfig is empty or broken",
		Doc: "kubelet cannot parse its kubeconfig, and there is no bootstrap file from which it could get a new one, " +
			"so it cannot reach the cluster. Restore the file, or reset the machine and join it again.",
	})
	ReservationTooLarge = machineTopic.add(Rule{
		Code: "reservation-too-large", Level: Error,
		Title: "More is reserved than the machine has",
		Doc: "The CPUs or memory that are reserved for the system and for Kubernetes exceed what this node has, and " +
			"kubelet exits. Only a booted Linux node is judged. Reserve less, or use a larger machine.",
	})
	ResolverMissing = machineTopic.add(Rule{
		Code: "resolver-missing", Level: Warning,
		Title: "The resolvConf file does not exist",
		Doc: "kubelet starts, but it reads this file for each pod's DNS settings, so no pod does. Name a file that " +
			"exists, such as `/etc/resolv.conf`, or enable the service that writes this one, which is often " +
			"systemd-resolved.",
	})
	ProviderMissing = machineTopic.add(Rule{
		Code: "credential-provider-missing", Level: Error,
		Title: "A part of the image credential provider is missing",
		Doc: "A credential provider needs both of its flags, its configuration file, its folder, and a program there " +
			"for each provider. kubelet exits if one is missing. Add that part, or remove both flags.",
	})
	ProviderInvalid = machineTopic.add(Rule{
		Code: "credential-provider-invalid", Level: Error,
		Title: "kubelet refuses the CredentialProviderConfig",
		Doc: "The file does not parse, or a provider lacks a required field such as `defaultCacheDuration`, or has a " +
			"value that this release refuses. kubelet exits. Correct the field that the finding names.",
	})
	SwapOn = machineTopic.add(Rule{
		Code: "swap-on", Level: Error,
		Title: "Swap is on, and kubelet does not allow it",
		Doc: "Swap is on now, or fstab, a swap unit, zram or the template turns it on at boot. kubelet exits at that " +
			"unless `failSwapOn` is false. Remove the entry or mask the unit, since `swapoff` lasts only until a " +
			"reboot, or set `failSwapOn: false`.",
	})
	CgroupV1 = machineTopic.add(Rule{
		Code: "cgroup-v1", Level: Error,
		Title: "The machine uses cgroup v1",
		Doc: "From 1.35, kubelet refuses to start on cgroup v1. Boot with the kernel argument " +
			"`systemd.unified_cgroup_hierarchy=1`, or remove the argument that selects v1. Setting `failCgroupV1: " +
			"false` also lets it start.",
	})
	KernelSetting = machineTopic.add(Rule{
		Code: "kernel-setting", Level: Error,
		Title: "A kernel setting conflicts with protectKernelDefaults",
		Doc: "With `protectKernelDefaults`, kubelet does not set the kernel values that it needs, and exits if one " +
			"differs. Put the value that the message gives in a file in `/etc/sysctl.d`, or turn the field off.",
	})
	RuntimeAbsent = machineTopic.add(Rule{
		Code: "runtime-absent", Level: Error,
		Title: "No container runtime will answer kubelet",
		Doc: "No runtime is installed, its service cannot start, or nothing serves the socket that kubelet is given. " +
			"kubeadm's preflight fails, and kubelet exits. Install and enable a runtime such as containerd, or " +
			"correct `criSocket` or `containerRuntimeEndpoint`.",
	})
	CRIDisabled = machineTopic.add(Rule{
		Code: "cri-disabled", Level: Error,
		Title: "containerd's CRI plugin is disabled",
		Doc: "containerd's configuration, or a file that it imports, lists `cri` in `disabled_plugins`, as Docker's " +
			"package does. kubelet then has nothing to talk to. Remove that entry, or replace the file with the " +
			"output of `containerd config default`.",
	})
	RuntimeConfigBroken = machineTopic.add(Rule{
		Code: "runtime-config-broken", Level: Error,
		Title: "containerd refuses its configuration",
		Doc: "The file does not parse, imports a missing file, or has a setting at which containerd or its CRI " +
			"plugin stops, such as an unknown snapshotter or `mirrors` beside `config_path`. kubelet then has no " +
			"runtime. Correct the setting that the finding names.",
	})
	CgroupDriverDiffers = machineTopic.add(Rule{
		Code: "cgroup-driver-differs", Level: Error,
		Title: "containerd and kubelet use different cgroup drivers",
		Doc: "With different drivers, pods fail to start or are restarted again and again. Set `SystemdCgroup = " +
			"true` in containerd's runc options, to match kubeadm's default. From kubelet 1.31 with containerd 2.0, " +
			"kubelet takes containerd's driver, and this is no fault.",
	})
	KubeadmMissing = machineTopic.add(Rule{
		Code: "kubeadm-missing", Level: Error,
		Title: "The machine has no kubeadm",
		Doc: "There is no whole kubeadm beside kubelet or on `PATH`, so this machine cannot join a cluster. In an " +
			"image alone that is a warning, and with a template that does not install it an error. Install the " +
			"kubeadm of kubelet's release.",
	})
	VersionSkew = machineTopic.add(Rule{
		Code: "version-skew", Level: Error,
		Title: "kubelet's release does not suit kubeadm's",
		Doc: "kubelet is of a newer minor release than kubeadm, or more than three behind it. kubeadm does not " +
			"support that, and may write settings that this kubelet refuses. Install both from the same minor " +
			"release.",
	})
	StaleState = machineTopic.add(Rule{
		Code: "stale-state", Level: Error,
		Title: "The image has files from an earlier join",
		Doc: "The machine is not a node, but has a node's kubeconfig, certificate or flags file. `kubeadm join` " +
			"refuses to overwrite some of these, and the others give every machine the same identity or flags. " +
			"Delete the file before the image is captured.",
	})
	CheckpointPolicy = machineTopic.add(Rule{
		Code: "checkpoint-policy", Level: Error,
		Title: "A checkpoint was saved under another policy",
		Doc: "The CPU or memory manager saved its state under another policy than the one now set, and kubelet exits " +
			"at the difference. Delete the checkpoint file. On a node, drain it first.",
	})
	CheckpointCorrupt = machineTopic.add(Rule{
		Code: "checkpoint-corrupt", Level: Error,
		Title: "A checkpoint is empty or corrupt",
		Doc: "kubelet cannot read the CPU or memory manager's saved state, usually after a full disk or a power cut, " +
			"and exits. Delete the checkpoint file. On a node, drain it first.",
	})
	KubeconfigUnset = machineTopic.add(Rule{
		Code: "kubeconfig-unset", Level: Error,
		Title: "kubelet is given no kubeconfig, so no Node appears",
		Doc: "Without `--kubeconfig` kubelet runs by itself and never contacts the cluster, so `kubeadm join` times out. " +
			"Pass `--kubeconfig` and `--bootstrap-kubeconfig` as kubeadm's own drop-in does, or install the service again.",
	})
	RegistersEarly = machineTopic.add(Rule{
		Code: "registers-early", Level: Warning,
		Title: "kubelet can register before kubeadm has written its flags",
		Doc: "The machine has credentials and a configuration, but no flags file, so kubelet registers at boot. " +
			"Taints, labels and the provider ID apply only at that moment, and are lost. Delete the kubeconfig from the image.",
	})
	CgroupMissing = machineTopic.add(Rule{
		Code: "cgroup-missing", Level: Error,
		Title: "A control group that kubelet needs will not exist",
		Doc: "kubelet creates neither `cgroupRoot` nor a reserved group that it enforces, and stops if one is absent. " +
			"The systemd driver takes each name for a slice, so `kubelet.service` means `kubelet.service.slice`. " +
			"Name a slice that exists, or have a unit create it.",
	})
	CannotListen = machineTopic.add(Rule{
		Code: "cannot-listen", Level: Error,
		Title: "kubelet's address or port is not free on this machine",
		Doc: "kubelet stops if its `address` is not one of the machine's, or if another program has its port. This is " +
			"checked only on a booted machine, and is an error only on a node. Correct the setting, or stop that program.",
	})
	RootDirImpossible = machineTopic.add(Rule{
		Code: "root-dir-impossible", Level: Error,
		Title: "kubelet cannot create its root folder",
		Doc: "`--root-dir` lies under `/proc` or `/sys`, or a file is in its way, so kubelet stops at once. " +
			"Name a folder on a disk that can be written.",
	})
	MountHidesFile = machineTopic.add(Rule{
		Code: "mount-hides-file", Level: Error,
		Title: "A mount hides a file that kubelet's start needs",
		Doc: "At boot a tmpfs or another file system is mounted over a folder in which the image has kubelet's program, " +
			"configuration or environment. The node then starts without it, or not at all. Move the file, or remove the mount.",
	})
)
