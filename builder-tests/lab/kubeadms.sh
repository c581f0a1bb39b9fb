#!/usr/bin/env bash
# Installs the real kubeadm of the releases between the lab's oldest and newest, in $KUBELETSVC_CACHE/lab/kubeadms.
# The long tests need them. A kubeadm that is there already is kept.
set -euo pipefail
cd "$(dirname "$0")/../.."
lab=${KUBELETSVC_CACHE:-$HOME/.cache/kubeletsvc}/lab
kubeadms=$lab/kubeadms
export MAMBA_ROOT_PREFIX=$lab/../tools/mamba
PATH=$(scripts/tools.sh micromamba):$PATH
mkdir -p "$kubeadms"

for version in 1.30.3 1.31.4 1.32.3 1.33.4; do
  program=$kubeadms/${version%.*}
  [ ! -e "$program" ] || continue
  prefix=$(mktemp -d "$kubeadms/install.XXXXXX")
  micromamba create -y -q -p "$prefix/env" --override-channels -c conda-forge --no-deps "kubernetes-node=$version"
  mv "$prefix/env/bin/kubeadm" "$program"
  rm -rf "$prefix"
done
