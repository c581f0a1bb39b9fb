# A Windows node image on Azure, from one that already has containerd and C:\k\kubelet.exe.
# It needs a cloud, so packer validate -syntax-only is all that has been checked.
packer {
  required_plugins {
    kubelet = {
      source  = "github.com/kubeletsvc/kubelet"
      version = ">= 0.1.0"
    }
    azure = {
      source  = "github.com/hashicorp/azure"
      version = ">= 2.0.0"
    }
  }
}

variable "resource_group" { type = string }
variable "base_image" { type = string }

source "azure-arm" "node" {
  use_azure_cli_auth                       = true
  build_resource_group_name                = var.resource_group
  custom_managed_image_name                = var.base_image
  custom_managed_image_resource_group_name = var.resource_group
  managed_image_name                       = "${var.base_image}-wired"
  managed_image_resource_group_name        = var.resource_group
  os_type                                  = "Windows"
  vm_size                                  = "Standard_D4s_v5"
  communicator                             = "winrm"
  winrm_username                           = "packer"
  winrm_use_ssl                            = true
  winrm_insecure                           = true
}

build {
  sources = ["azure-arm.node"]

  provisioner "kubelet" {
    extra_args = ["--windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS"]

    # Stating the source's settings turns on the fast upload.
    winrm_use_ssl  = true
    winrm_insecure = true
    winrm_use_ntlm = false
  }

  # Your sysprep step comes here.
}
