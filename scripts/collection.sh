#!/usr/bin/env bash
# Packs the Ansible collection under a version, with each program in it once. usage: collection.sh VERSION FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
galaxy_limit=20000000
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R ansible-module/collection/. "$copy"
sed "s/^version: .*/version: $1/" ansible-module/collection/galaxy.yml >"$copy/galaxy.yml"

# pack ARCHITECTURE XZ_FILTER PROGRAM... An earlier program is quicker to unpack.
pack() {
  tar -C "$copy/plugins/binaries" -cf - "${@:3}" |
    xz ${2:+"$2"} --lzma2=preset=9e >"$copy/plugins/binaries/packed/$1.tar.xz"
}
pack amd64 --x86 controller/kubeletsvc_linux_amd64 kubeletsvc_windows_amd64.exe controller/kubeletsvc_darwin_amd64
# The filter for arm64 would need xz 5.4 on the controller.
pack arm64 '' controller/kubeletsvc_{darwin,linux}_arm64
# The Linux agents are in packed already, with gzip, which a guest can unpack.
rm -r "$copy"/plugins/binaries/{controller,kubeletsvc_*}

# Ansible refuses streams that do not block, as a CI runner's may be.
ansible-galaxy collection build --output-path "$2" "$copy" </dev/null 2>&1 | cat
archive=$2/kubeletsvc-node-$1.tar.gz
size=$(($(wc -c <"$archive")))
if [ "$size" -gt $galaxy_limit ]; then
  rm "$archive"
  echo "The collection has $size bytes, and Ansible Galaxy takes at most $galaxy_limit." >&2
  exit 1
fi
