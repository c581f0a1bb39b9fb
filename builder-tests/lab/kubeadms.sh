#!/usr/bin/env bash
# Installs the real kubeadm of the releases between the lab's oldest and newest, as $KUBELETSVC_LAB/kubeadms/MINOR.
# The long tests run this. A kubeadm that is there already is kept.
set -euo pipefail
cd "$(dirname "$0")/../.."
kubeadms=${KUBELETSVC_LAB:?run this through make test-long}/kubeadms
export MAMBA_ROOT_PREFIX=$KUBELETSVC_LAB/../tools/mamba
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
