#!/usr/bin/env bash
# Installs the API server, controller manager and scheduler of each minor release that conda-forge has, in
# $KUBELETSVC_CACHE/lab/control-planes/MINOR. Only the generator of the tables needs them. What is there already is kept.
set -euo pipefail
lab=${KUBELETSVC_CACHE:-$HOME/.cache/kubeletsvc}/lab
export MAMBA_ROOT_PREFIX=$lab/../tools/mamba

for minor in 1.29 1.30 1.31 1.32 1.33 1.34; do
  folder=$lab/control-planes/$minor
  [ -e "$folder/bin/kube-scheduler" ] ||
    micromamba create -y -q -p "$folder" --override-channels -c conda-forge --no-deps "kubernetes-server=$minor"
done
