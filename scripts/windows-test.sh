#!/usr/bin/env bash
# Runs the test on a real Windows host, with the plugin installed only for that. usage: windows-test.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/.."
if [ -z "${KUBELETSVC_WINDOWS_HOST:-}" ]; then
  echo "Name a disposable Windows host, as in: make test-windows WINDOWS_HOST=192.0.2.7" >&2
  exit 2
fi
if [ -z "${KUBELETSVC_WINDOWS_PASSWORD:-}" ]; then
  read -rsp "Password of ${KUBELETSVC_WINDOWS_USER:-Administrator}: " KUBELETSVC_WINDOWS_PASSWORD
  echo
  export KUBELETSVC_WINDOWS_PASSWORD
fi
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
export PACKER_PLUGIN_PATH=$home/plugins
ANSIBLE_COLLECTIONS_PATH=$home/collections scripts/install.sh "$1" >/dev/null
go test -count=1 -v -timeout 45m -run TestRealWindows ./builder-tests/acceptance
