# Boots a finished Linux node image under QEMU, and fails unless it is wired.
# It needs a VM, so packer validate -syntax-only is all that has been checked.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = ">= 1.1.0"
    }
  }
}

variable "image" { type = string }
variable "password" {
  type      = string
  sensitive = true
}

source "qemu" "node" {
  iso_url      = var.image
  iso_checksum = "none"
  disk_image   = true
  headless     = true
  ssh_username = "builder"
  ssh_password = var.password
}

build {
  sources = ["qemu.node"]

  provisioner "kubelet-verify" {
    verify_method = "live"
    report_file   = "kubelet-report.json"
  }
}
