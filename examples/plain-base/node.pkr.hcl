# Makes a Kubernetes node image from a plain Debian or Ubuntu base on amd64.
#
# kubeletsvc looks after the kubelet service and nothing else. The three scripts beside this file show what it leaves
# to you. The source is a machine that is already up, so replace it with the builder for your cloud or hypervisor.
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

variable "download_url" {
  description = "The folder that holds the programs kubelet and kubeadm."
  default     = "https://dl.k8s.io/release/v1.34.3/bin/linux/amd64"
}

# Each checksum is published beside its program, as kubelet.sha256 and kubeadm.sha256.
# Keep them in a var file under version control, so that a download which changes later fails the build.
variable "kubelet_sha256" { type = string }
variable "kubeadm_sha256" { type = string }

variable "proxy" {
  description = "The proxy through which nodes pull container images, if they need one."
  default     = ""
}

variable "no_proxy" {
  description = "What nodes reach directly. Add your own registries."
  default     = "localhost,127.0.0.1"
}

source "null" "base" {
  ssh_host             = var.host
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["null.base"]

  provisioner "shell" {
    execute_command = "sudo env {{ .Vars }} bash {{ .Path }}"
    scripts         = ["${path.root}/binaries.sh", "${path.root}/containerd.sh", "${path.root}/kernel.sh"]
    environment_vars = [
      "DOWNLOAD_URL=${var.download_url}",
      "KUBELET_SHA256=${var.kubelet_sha256}",
      "KUBEADM_SHA256=${var.kubeadm_sha256}",
      "NODE_PROXY=${var.proxy}",
      "NODE_NO_PROXY=${var.no_proxy}",
    ]
  }

  # This writes and enables the service, and verifies it. With strict, a warning about the steps above fails the build too.
  provisioner "kubelet" {
    strict = true
  }
}
