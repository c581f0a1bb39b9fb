package finding

const templateTopic Topic = "Templates"

// The rules about templates.
var (
	ScriptMissing = templateTopic.add(Rule{
		Code: "script-missing", Level: Warning,
		Title: "A command runs a script that is not there",
		Doc: "Neither the image nor the template has the script, or it is not executable, so the command does " +
			"nothing. Add the script to `files` with `permissions: \"0755\"`, or remove the command.",
	})
	FileHidden = templateTopic.add(Rule{
		Code: "file-hidden", Level: Warning,
		Title: "A mount hides a file of the template",
		Doc: "The template's files are written before its `mounts` are mounted, so nothing sees a file that is below " +
			"a mount point. Write it to another folder, and copy it in `preKubeadmCommands`.",
	})
	JinjaUnrendered = templateTopic.add(Rule{
		Code: "jinja-unrendered", Level: Error,
		Title: "Ignition does not fill in cloud-init's values",
		Doc: "With `format: ignition`, a value such as `{{ ds.meta_data.hostname }}` stays as it is written. It is an " +
			"error in the node's name, which kubeadm then refuses. Use a variable of the machine's metadata, and " +
			"fill it in with `envsubst`.",
	})
	BootAgentMissing = templateTopic.add(Rule{
		Code: "boot-agent-missing", Level: Warning,
		Title: "The image has nothing that reads the template's format",
		Doc: "A cloud-config needs cloud-init, or Cloudbase-Init on Windows, and `format: ignition` needs Ignition. " +
			"Without it kubeadm never runs, unless the provider runs the commands itself. Change `format`, or add " +
			"the agent to the image.",
	})
	TemplateMissing = templateTopic.add(Rule{
		Code: "template-missing", Level: Warning,
		Title: "An object names a template or a class that is not in the input",
		Doc: "A Cluster, a pool or a ClusterClass refers to a Kubeadm object or a ClusterClass that the input does not " +
			"have. If the name is wrong, no machine ever boots; otherwise those machines are not checked. Correct the " +
			"name, or add the file to `kubeadm_config`.",
	})
	PreflightFails = templateTopic.add(Rule{
		Code: "preflight-fails", Level: Error,
		Title: "kubeadm's preflight checks stop at this machine",
		Doc: "kubeadm looks at the machine before it starts kubelet, and stops if IP forwarding is off, a program is " +
			"missing, etcd's folder is in use, two runtimes listen, or control groups have version 1. Correct the " +
			"image or the template. To go on regardless, name the check in `ignorePreflightErrors`.",
	})
	ControlPlaneRejects = templateTopic.add(Rule{
		Code: "control-plane-rejects", Level: Error,
		Title: "The control plane has no such flag or feature gate",
		Doc: "The API server, the controller manager or the scheduler of this release does not have a name in its " +
			"`extraArgs`. It exits at once, so `kubeadm init` waits in vain. Remove the name, or correct its spelling.",
	})
	ControlPlaneFile = templateTopic.add(Rule{
		Code: "control-plane-file", Level: Error,
		Title: "A flag names a file that is not mounted into the pod",
		Doc: "The control plane's programs run in pods, which see only their certificates and `extraVolumes`. This one " +
			"cannot read the file that its flag names, so it exits. Add the file or its folder to its `extraVolumes`.",
	})
	NotCollected = templateTopic.add(Rule{
		Code: "not-collected", Level: Warning,
		Title: "The profile lacks something that a pool depends on",
		Doc: "A profile holds only a part of its image, and this pool needs another, such as the text of a script " +
			"that it runs. That is never taken for absent or for sound, so the pool's verdict is `unknown`. Check " +
			"the pool against the disk, or with the full program in the guest, or have the template write the file.",
	})
	PatchNotApplied = templateTopic.add(Rule{
		Code: "kustomize-unapplied", Level: Warning,
		Title: "A kustomize patch was not applied",
		Doc: "A `kustomization.yaml` among the templates patches a pool. kubeletsvc does not run kustomize, so it " +
			"leaves the patch out and judges the pool without it. Run `kustomize build FOLDER | kubeletsvc lint -`.",
	})
	TemplateInvalid = templateTopic.add(Rule{
		Code: "template-invalid", Level: Error,
		Title: "The template will be refused",
		Doc: "The cluster, cloud-init or this kubeadm refuses a field, such as a number where a string must be. No " +
			"machine joins from this template. Correct the field on the line that the finding names.",
	})
	FieldIgnored = templateTopic.add(Rule{
		Code: "field-ignored", Level: Warning,
		Title: "A field of the template has no effect",
		Doc: "Cluster API or kubelet does not have this field, it is written twice, or it is where this machine does " +
			"not read it, as under a worker's `initConfiguration`. The setting is lost, or kubectl refuses the object. " +
			"Correct the name, or move the field.",
	})
	TaintsDiscarded = templateTopic.add(Rule{
		Code: "taints-discarded", Level: Error,
		Title: "register-with-taints discards the template's taints",
		Doc: "With this extra argument, kubeadm does not pass `nodeRegistration.taints` to kubelet, so the Node " +
			"registers without them, and pods may land on it. Put all taints in `nodeRegistration.taints`, and " +
			"remove the argument.",
	})
	PatchInvalid = templateTopic.add(Rule{
		Code: "patch-invalid", Level: Error,
		Title: "kubeadm stops at a patch",
		Doc: "The patch does not parse or cannot be applied, or the folder in `patches.directory` does not exist. " +
			"kubeadm fails before it starts kubelet. Correct the patch, or add the folder's files to the template.",
	})
	PatchIgnored = templateTopic.add(Rule{
		Code: "patch-ignored", Level: Warning,
		Title: "kubeadm passes over a patch",
		Doc: "kubeadm applies only the files in `patches.directory` that have names like " +
			"`kubeletconfiguration0+strategic.yaml`. This one has another name or place, so its settings are lost. " +
			"Rename or move it, or set `patches.directory`.",
	})
	PatchOverridden = templateTopic.add(Rule{
		Code: "patch-overridden", Level: Error,
		Title: "A patched field is replaced again",
		Doc: "A flag, a drop-in or another `--config` wins over the field that the template patches, so the patch " +
			"has no effect. It is an error if the image does that, and a warning if the template itself does. Remove " +
			"one of the two settings.",
	})
	DropInUnread = templateTopic.add(Rule{
		Code: "drop-in-unread", Level: Warning,
		Title: "kubelet does not read a drop-in",
		Doc: "kubelet reads only the files that end in `.conf` in the one folder that `--config-dir` names. This " +
			"drop-in is not among them, so its settings are lost. Rename or move it, and keep the image's and the " +
			"template's drop-ins in the same folder.",
	})
	ClusterVersion = templateTopic.add(Rule{
		Code: "cluster-version", Level: Error,
		Title: "The image does not suit the cluster's version",
		Doc: "The image's kubelet or kubeadm is of another release than the template asks for. It is an error " +
			"outside Kubernetes' rules for version skew, as when kubelet is newer than the control plane. Use an " +
			"image of that release, or correct `version`.",
	})
	CommandUnjudged = templateTopic.add(Rule{
		Code: "command-unjudged", Level: Warning,
		Title: "A command may change kubelet",
		Doc: "A command of the template touches kubelet's service, flags, configuration or programs, and we cannot " +
			"work out the result. The prediction may then be wrong. Make the change with `kubeletExtraArgs`, `files` " +
			"or a patch, or check the command yourself and ignore this finding.",
	})
	NSSMMissing = templateTopic.add(Rule{
		Code: "nssm-missing", Level: Warning,
		Title: "A command calls nssm, and the image has none",
		Doc: "The command fails at boot, so what it was to set is not set, and the bootstrap may stop there. Use " +
			"`sc.exe`, as in `sc.exe config kubelet start= auto`, or put nssm in the image.",
	})
	KubeProxyIgnored = templateTopic.add(Rule{
		Code: "kube-proxy-ignored", Level: Warning,
		Title: "A KubeProxyConfiguration has no effect here",
		Doc: "Only `kubeadm init` reads this object, and only from its own configuration file. Where it stands, " +
			"kube-proxy never gets its settings. Move it there, or edit the cluster's `kube-proxy` ConfigMap.",
	})
	ClassPatches = templateTopic.add(Rule{
		Code: "class-patches", Level: Warning,
		Title: "A patch of the ClusterClass is left out",
		Doc: "An external patch calls a Runtime Extension, which only the cluster can do, so the real machine may differ " +
			"from the one that was judged. Check the objects that the cluster generates too.",
	})
	JoinIncomplete = templateTopic.add(Rule{
		Code: "join-incomplete", Level: Warning,
		Title: "A part of the template is not known yet",
		Doc: "Something that kubelet's start depends on comes from a Secret, is filled in later, or cannot be " +
			"written, so that part was not checked. Put it in the template as plain content, or fill in the " +
			"placeholders first.",
	})
	JoinUnknown = templateTopic.add(Rule{
		Code: "join-unknown", Level: Warning,
		Title: "The join cannot be predicted",
		Doc: "The template installs kubelet at boot, so the image does not show what will run, and the join's " +
			"verdict is `unknown`. Bake kubelet into the image, or run `kubeletsvc verify` on a booted machine.",
	})
	PoolLeftOut = templateTopic.add(Rule{
		Code: "pool-left-out", Level: Warning,
		Title: "A pool is for the other operating system",
		Doc: "The object is for Windows machines and the image is Linux, or the other way round, so it was not " +
			"checked. Check it against its own image, and pick this image's pools with `kubeadm_config_names`.",
	})
)
