#!/usr/bin/env bash
# Runs builder-tests, with the lab where this machine can have one. Arguments go to go test.
# With --set-up it only installs what the tests need.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname -sm)" != "Linux x86_64" ]; then why="this is not Linux on x86-64"
elif [ "$(id -u)" != 0 ]; then why="it needs root"
elif ! command -v apt-get >/dev/null; then why="it is built with apt"
elif ! unshare --mount --net --pid --fork true; then why="this machine does not allow new namespaces"
fi

if [ -z "${why:-}" ]; then
  PATH=$(scripts/tools.sh micromamba):$PATH builder-tests/lab/setup.sh
  [ -z "${KUBELETSVC_LONG:-}" ] || PATH=$(scripts/tools.sh micromamba):$PATH builder-tests/lab/kubelets.sh
  # The lab has no network, so the tool that its release scenario needs is fetched here.
  [ -z "${KUBELETSVC_LONG:-}" ] || scripts/tools.sh goreleaser >/dev/null
  export KUBELETSVC_LAB=$KUBELETSVC_CACHE/lab
elif [ -n "${CI:-}" ]; then
  echo "The lab cannot run, because $why. In CI that is a failure." >&2
  exit 1
fi
PATH=$(scripts/tools.sh packer ansible):$PATH
[ "${1:-}" != --set-up ] || exit 0
# Most scenarios wait far more than they compute.
go test -vet=off -count=1 -v -parallel 5 "$@" ./builder-tests
if [ -n "${why:-}" ]; then
  echo "Left out: the tests on systemd, OpenRC and Wine guests (marked SKIP above). The lab cannot run, because $why."
fi
if [ -z "${KUBELETSVC_IMAGE_BUILDER:-}" ]; then
  echo "Left out: the tests in the real image-builder. Set KUBELETSVC_IMAGE_BUILDER to a checkout of it to run them."
fi
