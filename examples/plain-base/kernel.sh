#!/usr/bin/env bash
# Writes the kernel settings that a node needs. They take effect when a node boots from the image.
set -euo pipefail

mkdir -p /etc/modules-load.d /etc/sysctl.d
printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf

# kubeadm insists on the first setting, and many network plugins need the other two.
cat >/etc/sysctl.d/90-kubernetes.conf <<END
net.ipv4.ip_forward = 1
net.bridge.bridge-nf-call-iptables = 1
net.bridge.bridge-nf-call-ip6tables = 1
END

# By default kubelet refuses to start while swap is on.
sed -i -E '/^[^#].*\sswap\s/ s/^/#/' /etc/fstab
