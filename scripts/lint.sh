#!/usr/bin/env bash
# Lints and type-checks everything, tests included, for Linux and Windows.
set -euo pipefail
cd "$(dirname "$0")/.."
go vet ./...
# golangci-lint has go vet's checks too, and so covers Windows and the tagged files.
for os in linux windows; do
  GOOS=$os golangci-lint run --build-tags faultinject,bench,long ./...
done
(cd scripts/tables && go vet ./... && golangci-lint run ./...)
ruff check .
ruff format --check .
# One at a time, because an action and its module share a file name.
find ansible-module -name '*.py' -print0 | xargs -0 -n1 mypy --strict --ignore-missing-imports --no-error-summary
actionlint -shellcheck= .github/workflows/*.yml

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/web-docs.sh "$scratch/web-docs" 2>/dev/null
diff -r .web-docs "$scratch/web-docs" || { echo "Run make web-docs."; exit 1; }

# Ansible finds a collection's own modules only under a path that spells its name.
collection=$scratch/ansible_collections/kubeletsvc/node
mkdir -p "$collection"
cp -R ansible-module/collection/. .ansible-lint "$collection"
(cd "$collection" && ANSIBLE_COLLECTIONS_PATH=$scratch ansible-lint --offline --nocolor </dev/null 2>&1 | cat)
