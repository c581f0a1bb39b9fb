#!/usr/bin/env bash
# Packs the Ansible collection under a version. usage: collection.sh VERSION FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R ansible-module/collection/. "$copy"
sed "s/^version: .*/version: $1/" ansible-module/collection/galaxy.yml >"$copy/galaxy.yml"
# Ansible refuses streams that do not block, as a CI runner's may be.
ansible-galaxy collection build --output-path "$2" "$copy" </dev/null 2>&1 | cat
