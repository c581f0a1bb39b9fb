# Installs on a Linux machine that is already up. The tests run this on systemd.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
  }
}

variable "host" { type = string }
variable "user" { type = string }
variable "key_file" { type = string }

source "null" "linux" {
  ssh_host             = var.host
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["null.linux"]

  provisioner "kubelet" {
    extra_args     = ["--max-pods=50"]
    kubelet_config = yamlencode({ shutdownGracePeriod = "30s" })
  }

  # Last of all, so that no later step can undo the wiring unnoticed.
  provisioner "kubelet-verify" {
    report_file = "kubelet-report.xml"
  }
}
