# A Windows node template on vSphere, with kubelet under nssm.
# It needs vCenter, so packer validate -syntax-only is all that has been checked.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
    vsphere = {
      source  = "github.com/hashicorp/vsphere"
      version = ">= 1.2.0"
    }
  }
}

variable "vcenter" { type = map(string) }
variable "administrator_password" {
  type      = string
  sensitive = true
}

source "vsphere-clone" "node" {
  vcenter_server      = var.vcenter.server
  username            = var.vcenter.username
  password            = var.vcenter.password
  cluster             = var.vcenter.cluster
  template            = "windows-2022-kubernetes"
  vm_name             = "windows-2022-kubernetes-wired"
  convert_to_template = true
  communicator        = "winrm"
  winrm_username      = "Administrator"
  winrm_password      = var.administrator_password
}

build {
  sources = ["vsphere-clone.node"]

  provisioner "kubelet" {
    service_manager = "nssm"
  }
}
