#!/usr/bin/env bash
# Installs containerd and sets it up for kubelet.
set -euo pipefail

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y containerd

# kubeadm gives kubelet the systemd cgroup driver, and containerd must use the same one.
mkdir -p /etc/containerd
containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >/etc/containerd/config.toml

# It is containerd that pulls images, so a proxy in kubelet's environment would not help.
if [ -n "$NODE_PROXY" ]; then
  mkdir -p /etc/systemd/system/containerd.service.d
  # systemd reads a percent sign as a specifier unless it is doubled.
  proxy=${NODE_PROXY//%/%%}
  cat >/etc/systemd/system/containerd.service.d/proxy.conf <<END
[Service]
Environment="HTTP_PROXY=$proxy" "HTTPS_PROXY=$proxy" "NO_PROXY=$NODE_NO_PROXY"
END
fi

systemctl daemon-reload
systemctl enable containerd
