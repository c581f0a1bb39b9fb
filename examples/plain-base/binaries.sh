#!/usr/bin/env bash
# Downloads kubelet and kubeadm, and installs each only if it has the checksum that the build expects.
set -euo pipefail

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

install_program() { # NAME SHA256
  # A plain base may lack curl, but it always has apt's own downloader.
  /usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file "$DOWNLOAD_URL/$1" "$downloads/$1"
  echo "$2  $downloads/$1" | sha256sum --check
  install -m 755 "$downloads/$1" "/usr/local/bin/$1"
}

install_program kubelet "$KUBELET_SHA256"
install_program kubeadm "$KUBEADM_SHA256"
