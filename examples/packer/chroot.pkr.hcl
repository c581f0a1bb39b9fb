# A chroot has no running init, so the check there is static.
# It needs a cloud, so packer validate -syntax-only is all that has been checked.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
    amazon = {
      source  = "github.com/hashicorp/amazon"
      version = ">= 1.3.0"
    }
  }
}

variable "source_ami" { type = string }

source "amazon-chroot" "node" {
  source_ami = var.source_ami
  ami_name   = "kubernetes-node-wired"
}

build {
  sources = ["amazon-chroot.node"]

  provisioner "kubelet" {}
}
