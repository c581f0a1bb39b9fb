package finding

// The rules about checks that do without the image, or without its kubelet.
var (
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
	UpgradeRemovesFlag = FlagRejected.Topic.add(Rule{
		Code: "upgrade-removes-flag", Level: Warning,
		Title: "The new kubelet needs kubeadm upgrade first",
		Doc: "kubeadm up to 1.34 writes `--pod-infra-container-image` on every node, and kubelet 1.35 refuses it. " +
			"`kubeadm upgrade` takes it out of the flags file. Run that before you restart the node's new kubelet.",
	})
)
