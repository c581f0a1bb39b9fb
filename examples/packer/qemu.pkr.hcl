# Adds the kubelet service to a disk that has kubelet, kubeadm and containerd. Then it checks the finished disk against
# the Cluster API template that will boot it.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = ">= 1.0.9"
    }
  }
}

variable "image" { type = string }
variable "template" { type = string }
variable "password" {
  type      = string
  sensitive = true
}

# Without KVM, set this to tcg.
variable "accelerator" { default = "kvm" }

source "qemu" "node" {
  iso_url          = var.image
  iso_checksum     = "none"
  disk_image       = true
  skip_resize_disk = true
  vm_name          = "node.qcow2"
  accelerator      = var.accelerator
  memory           = 2048
  headless         = true
  ssh_username     = "builder"
  ssh_password     = var.password
  ssh_timeout      = "15m"
  # Without a shutdown, Packer cuts the power, and the disk is left with a journal to replay.
  shutdown_command = "sudo systemctl poweroff"
}

build {
  sources = ["qemu.node"]

  provisioner "kubelet" {
    extra_args = ["--max-pods=50"]
  }

  post-processor "kubelet-verify" {
    kubeadm_config = [var.template]
    report_file    = "kubelet-report.json"
  }

  # Packer deletes the disk after a failed post-processor, unless a separate one keeps it.
  post-processor "manifest" {}
}
