#!/usr/bin/env bash
# sha256sum, on macOS too.
if command -v sha256sum >/dev/null; then exec sha256sum "$@"; fi
exec shasum -a 256 "$@"
