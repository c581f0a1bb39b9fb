#!/usr/bin/env bash
# Lints and type-checks everything, tests included, for Linux and Windows.
set -euo pipefail
cd "$(dirname "$0")/.."
for os in linux windows; do
  GOOS=$os go vet ./...
  GOOS=$os golangci-lint run --build-tags faultinject,bench,long ./...
done
(cd scripts/tables && go vet ./... && golangci-lint run ./...)
GOOS=darwin go vet ./cmd/... ./internal/...
ruff check .
ruff format --check .
# One at a time, because an action and its module share a file name.
find ansible-module -name '*.py' -print0 | xargs -0 -n1 mypy --strict --ignore-missing-imports --no-error-summary
actionlint -shellcheck= .github/workflows/*.yml
