#!/usr/bin/env bash
# Installs the built plugin and the collection for the current user. usage: install.sh VERSION [PLUGIN]
set -euo pipefail
cd "$(dirname "$0")/.."

# Packer's own choice of folder. "packer plugins install" would do this, but 1.9.5 cannot install from a file.
if [ -n "${PACKER_PLUGIN_PATH:-}" ]; then plugins=${PACKER_PLUGIN_PATH%%:*}
elif [ -n "${PACKER_CONFIG_DIR:-}" ]; then plugins=$PACKER_CONFIG_DIR/.packer.d/plugins
elif [ -d "$HOME/.packer.d" ]; then plugins=$HOME/.packer.d/plugins
else plugins=${XDG_CONFIG_HOME:-$HOME/.config}/packer/plugins
fi
plugin=$plugins/github.com/kubeletsvc/kubelet/packer-plugin-kubelet_v$1_x5.0_$(go env GOHOSTOS)_$(go env GOHOSTARCH)
mkdir -p "$(dirname "$plugin")"
install -m 755 "${2:-bin/packer-plugin-kubelet}" "$plugin"
printf %s "$(scripts/sha256.sh <"$plugin" | cut -d' ' -f1)" >"${plugin}_SHA256SUM"
echo "Installed $plugin"

collections=${ANSIBLE_COLLECTIONS_PATH:-${ANSIBLE_HOME:-$HOME/.ansible}/collections}
collections=${collections%%:*}
collection=${collections%/ansible_collections}/ansible_collections/kubeletsvc/node
rm -rf "$collection"
mkdir -p "$(dirname "$collection")"
cp -R ansible-module/collection "$collection"
echo "Installed $collection"
