package finding

// The rules about what something else must provide before kubelet starts.
var (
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
