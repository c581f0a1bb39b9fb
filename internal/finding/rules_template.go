package finding

const templateTopic Topic = "Templates"

// The rules about templates.
var (
	TemplateInvalid = templateTopic.add(Rule{
		Code: "template-invalid", Level: Error,
		Title: "The cluster",
		Doc:   "The cluster, cloud-init or this kubeadm refuses a field, such as a number where a string must be.",
	})
	FieldIgnored = templateTopic.add(Rule{
		Code: "field-ignored", Level: Warning,
		Title: "A field of nodeRegistration or of a patch is misspelt",
		Doc: "A field of `nodeRegistration` or of a patch is misspelt, or `kubeletExtraArgs` is where the machine " +
			"does not read it.",
	})
	TaintsDiscarded = templateTopic.add(Rule{
		Code: "taints-discarded", Level: Error,
		Title: "The extra argument register-with-taints discards nodeRegistration.taints",
		Doc: "The extra argument `register-with-taints` discards `nodeRegistration.taints`. Severity: error; " +
			"warning for Cluster API's own taint, or if a placeholder decides.",
	})
	PatchInvalid = templateTopic.add(Rule{
		Code: "patch-invalid", Level: Error,
		Title: "kubeadm stops at a patch",
		Doc:   "kubeadm stops at a patch, or its folder does not exist.",
	})
	PatchIgnored = templateTopic.add(Rule{
		Code: "patch-ignored", Level: Warning,
		Title: "kubeadm passes over a patch",
		Doc:   "kubeadm passes over a patch, because of its name or its folder.",
	})
	PatchOverridden = templateTopic.add(Rule{
		Code: "patch-overridden", Level: Error,
		Title: "A flag",
		Doc: "A flag, a drop-in or another `--config` replaces a patched field. Severity: error; warning if the " +
			"template itself does it.",
	})
	DropInUnread = templateTopic.add(Rule{
		Code: "drop-in-unread", Level: Warning,
		Title: "A drop-in of the image or of the template is not among those that kubelet reads",
		Doc:   "A drop-in of the image or of the template is not among those that kubelet reads.",
	})
	ClusterVersion = templateTopic.add(Rule{
		Code: "cluster-version", Level: Error,
		Title: "The image's kubelet or kubeadm does not suit the version",
		Doc: "The image's kubelet or kubeadm does not suit the version. Severity: error if kubelet is newer than " +
			"the control plane or over three releases older, or a control plane's kubeadm is two newer; otherwise " +
			"warning.",
	})
	CommandUnjudged = templateTopic.add(Rule{
		Code: "command-unjudged", Level: Warning,
		Title: "A command may change kubelet's service",
		Doc:   "A command may change kubelet's service, flags, configuration or programs.",
	})
	NSSMMissing = templateTopic.add(Rule{
		Code: "nssm-missing", Level: Warning,
		Title: "A command calls nssm",
		Doc:   "A command calls `nssm`, and the image has none.",
	})
	KubeProxyIgnored = templateTopic.add(Rule{
		Code: "kube-proxy-ignored", Level: Warning,
		Title: "A KubeProxyConfiguration is where it has no effect",
		Doc:   "A KubeProxyConfiguration is where it has no effect.",
	})
	ClassPatches = templateTopic.add(Rule{
		Code: "class-patches", Level: Warning,
		Title: "A patch of the ClusterClass could change the prediction",
		Doc:   "A patch of the ClusterClass could change the prediction.",
	})
	JoinIncomplete = templateTopic.add(Rule{
		Code: "join-incomplete", Level: Warning,
		Title: "Something that kubelet's start depends on comes from a Secret",
		Doc: "Something that kubelet's start depends on comes from a Secret, is filled in later, or cannot be " +
			"written.",
	})
	JoinUnknown = templateTopic.add(Rule{
		Code: "join-unknown", Level: Warning,
		Title: "The template installs kubelet at boot",
		Doc:   "The template installs kubelet at boot, so the join's verdict is `unknown`.",
	})
	PoolLeftOut = templateTopic.add(Rule{
		Code: "pool-left-out", Level: Warning,
		Title: "An object is for the other operating system",
		Doc:   "An object is for the other operating system.",
	})
)
