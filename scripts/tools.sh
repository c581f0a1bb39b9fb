#!/usr/bin/env bash
# Makes sure of the named tools, and prints the folders to put on PATH for them.
# usage: tools.sh packer | ansible | linters | goreleaser | micromamba ...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${KUBELETSVC_CACHE:?run this through make}/tools
packer_version=1.15.1
ansible_version=2.20.3
micromamba_version=2.3.3-0
# Only the list of folders goes to standard output, which is descriptor 3 from here on.
exec 3>&1 1>&2
mkdir -p "$cache"

have() { command -v "$1" >/dev/null; }

# conda NAME PACKAGE...
conda() {
  [ -e "$cache/$1/.ready" ] && return
  rm -rf "${cache:?}/$1"
  echo "Installing ${*:2} into $cache/$1"
  MAMBA_ROOT_PREFIX=$cache/mamba micromamba create -y -q -p "$cache/$1" --override-channels -c conda-forge "${@:2}"
  touch "$cache/$1/.ready"
}

# download URL SHA256 FILE
download() {
  curl -fsSL --retry 3 -o "$3.part" "$1"
  [ "$("$here/sha256.sh" <"$3.part" | cut -d' ' -f1)" = "$2" ] || { echo "$1 does not match its checksum"; exit 1; }
  mv "$3.part" "$3"
}

packer_release() {
  local base=https://releases.hashicorp.com/packer/$packer_version dir=$cache/packer/bin zip checksum
  [ -x "$dir/packer" ] && return
  zip=packer_${packer_version}_$(go env GOHOSTOS)_$(go env GOHOSTARCH).zip
  mkdir -p "$dir"
  checksum=$(curl -fsSL "$base/packer_${packer_version}_SHA256SUMS" | awk -v zip="$zip" '$2 == zip {print $1}')
  download "$base/$zip" "$checksum" "$dir/$zip"
  unzip -qo "$dir/$zip" packer -d "$dir"
}

# pip checks each download against the hash that its index publishes.
ansible_release() {
  [ -x "$cache/ansible/bin/ansible-playbook" ] && return
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' || ansible_version=2.19.3
  python3 -m venv "$cache/ansible"
  "$cache/ansible/bin/pip" install -q "ansible-core==$ansible_version"
}

micromamba_release() {
  local url dir=$cache/micromamba/bin
  url=https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_version/micromamba-$(uname -sm |
    sed 's/Linux x86_64/linux-64/; s/Linux aarch64/linux-aarch64/; s/Darwin x86_64/osx-64/; s/Darwin arm64/osx-arm64/')
  mkdir -p "$dir"
  [ -e "$dir/micromamba" ] || download "$url" "$(curl -fsSL "$url.sha256" | cut -d' ' -f1)" "$dir/micromamba"
  chmod +x "$dir/micromamba"
  PATH=$dir:$PATH
}

folders=()
for tool in "$@"; do
  case $tool in
  packer)
    have packer && continue
    if have micromamba; then conda packer "packer=$packer_version"; else packer_release; fi ;;
  ansible)
    have ansible-playbook && continue
    if have micromamba; then conda ansible "ansible-core=$ansible_version"; else ansible_release; fi ;;
  micromamba)
    have micromamba && continue
    micromamba_release ;;
  linters)
    have micromamba || micromamba_release
    conda linters golangci-lint=2.12.2 ruff=0.15.9 mypy=1.20.0 actionlint=1.7.12 ansible-lint=26.3.0 ;;
  goreleaser)
    have micromamba || micromamba_release
    conda goreleaser goreleaser=2.11.2 ;;
  *) echo "unknown tool $tool"; exit 2 ;;
  esac
  folders+=("$cache/$tool/bin")
done
(IFS=:; echo "${folders[*]:-$cache}" >&3)
