#!/usr/bin/env bash
# Runs every fuzzer in turn. usage: fuzz.sh TIME
set -euo pipefail
cd "$(dirname "$0")/.."
grep -rEo --include='*_test.go' '^func Fuzz\w+' . | while IFS=: read -r file declaration; do
  go test -run '^$' -fuzz "^${declaration#func }\$" -fuzztime "$1" -fuzzminimizetime 0 "$(dirname "$file")"
done
