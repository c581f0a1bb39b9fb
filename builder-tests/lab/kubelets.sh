#!/usr/bin/env bash
# Installs one real kubelet for each minor release that conda-forge has, as $KUBELETSVC_CACHE/lab/kubelets/MINOR.
# The generator of the tables and the long tests need them. A kubelet that is there already is kept.
set -euo pipefail
kubelets=${KUBELETSVC_CACHE:-$HOME/.cache/kubeletsvc}/lab/kubelets
export MAMBA_ROOT_PREFIX=$kubelets/../../tools/mamba
mkdir -p "$kubelets"

for version in 1.29.4 1.30.3 1.31.4 1.32.3 1.33.4 1.34.3; do
  program=$kubelets/${version%.*}
  [ ! -e "$program" ] || continue
  prefix=$(mktemp -d "$kubelets/install.XXXXXX")
  micromamba create -y -q -p "$prefix/env" --override-channels -c conda-forge --no-deps "kubernetes-node=$version"
  mv "$prefix/env/bin/kubelet" "$program"
  rm -rf "$prefix"
done
