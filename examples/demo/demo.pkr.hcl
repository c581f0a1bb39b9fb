variable "image" { type = string }
variable "port" { type = number }
variable "password" {
  type      = string
  sensitive = true
}
variable "guest_binary" { default = "" }

source "null" "image" {
  ssh_host                 = "127.0.0.1"
  ssh_port                 = var.port
  ssh_username             = "demo"
  ssh_password             = var.password
  ssh_file_transfer_method = "sftp"
}

build {
  name    = "catch"
  sources = ["null.image"]

  provisioner "kubelet-verify" {
    root         = var.image
    guest_binary = var.guest_binary
  }
}

build {
  name    = "repair"
  sources = ["null.image"]

  provisioner "kubelet" {
    root          = var.image
    extra_args    = ["--max-pods=50"]
    require_flags = ["--cloud-provider=external"]
    guest_binary  = var.guest_binary
  }
}

build {
  name    = "template"
  sources = ["null.image"]

  provisioner "kubelet-verify" {
    root           = var.image
    kubeadm_config = ["${path.root}/workers.yaml"]
    guest_binary   = var.guest_binary
  }
}

build {
  name    = "repaired-template"
  sources = ["null.image"]

  provisioner "kubelet-verify" {
    root           = var.image
    kubeadm_config = ["${path.root}/workers-repaired.yaml"]
    guest_binary   = var.guest_binary
  }
}
