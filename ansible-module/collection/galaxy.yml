namespace: kubeletsvc
name: node
version: 0.1.0
readme: README.md
description: Install the kubelet service, and prove that kubeadm's flags reach it
authors: [The kubeletsvc authors]
license: [Apache-2.0]
tags: [kubernetes, linux, windows]
repository: https://github.com/kubeletsvc/packer-plugin-kubelet
