galaxy_info:
  author: The kubeletsvc authors
  description: Verify the kubelet service from image-builder's variables
  license: Apache-2.0
  min_ansible_version: "2.14"
