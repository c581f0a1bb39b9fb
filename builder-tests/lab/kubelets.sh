#!/usr/bin/env bash
# Installs a real kubelet and kubeadm for each minor release that conda-forge has, as kubelets/MINOR and kubeadms/MINOR
# in $KUBELETSVC_CACHE/lab. The generator of the tables and the long tests need them. What is there already is kept.
set -euo pipefail
lab=${KUBELETSVC_CACHE:-$HOME/.cache/kubeletsvc}/lab
export MAMBA_ROOT_PREFIX=$lab/../tools/mamba
mkdir -p "$lab/kubelets" "$lab/kubeadms"

for version in 1.29.4 1.30.3 1.31.4 1.32.3 1.33.4 1.34.3; do
  kubelet=$lab/kubelets/${version%.*}
  kubeadm=$lab/kubeadms/${version%.*}
  if [ -e "$kubelet" ] && [ -e "$kubeadm" ]; then continue; fi
  prefix=$(mktemp -d "$lab/kubelets/install.XXXXXX")
  micromamba create -y -q -p "$prefix/env" --override-channels -c conda-forge --no-deps "kubernetes-node=$version"
  mv "$prefix/env/bin/kubelet" "$kubelet"
  mv "$prefix/env/bin/kubeadm" "$kubeadm"
  rm -rf "$prefix"
done
