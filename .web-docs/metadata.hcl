integration {
  name        = "Kubelet"
  description = "Installs the kubelet service, and verifies that a node from the image will start with kubeadm's flags."
  identifier  = "packer/kubeletsvc/kubelet"
  component {
    type = "provisioner"
    name = "Kubelet"
    slug = "kubelet"
  }
  component {
    type = "provisioner"
    name = "Kubelet Verify"
    slug = "kubelet-verify"
  }
  component {
    type = "post-processor"
    name = "Kubelet Verify"
    slug = "kubelet-verify"
  }
}
