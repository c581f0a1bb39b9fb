package finding

// The rules about what stops kubeadm itself.
var (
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
)
