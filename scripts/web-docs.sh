#!/usr/bin/env bash
# Renders the pages for Packer's site, with the options' comments from the code. usage: web-docs.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
sources=(internal/service/spec/spec.go provisioner/config.go provisioner/stream.go)

# packer-sdc works only in a folder that is named like a plugin, and a checkout may have any name.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
project=$scratch/packer-plugin-kubelet
partials=$project/docs-partials
# "go tool" would compile the Packer SDK again, without our build flags.
go build -o "$scratch" github.com/hashicorp/packer-plugin-sdk/cmd/packer-sdc
for source in "${sources[@]}"; do
  mkdir -p "$project/$(dirname "$source")"
  cp "$source" "$project/$source"
  "$scratch/packer-sdc" struct-markdown "$project/$source"
done

# A template's author needs the type to write, and not the Go type that it is decoded into.
shared=$partials/internal/service/spec/Spec-not-required.mdx
sed 's/(Document)/(string)/; s/(ReportFiles)/(string)/; s/(Templates)/([]string)/' "$shared" >"$partials/install.mdx"
awk -v RS= -v ORS='\n\n' '!/Install only\./' "$partials/install.mdx" >"$partials/verify.mdx"
sed 's/(\\\*bool)/(bool)/' "$partials"/provisioner/{config,channel}-not-required.mdx >"$partials/connection.mdx"

# packer-sdc appends to a page that is there already.
rm -rf "$1"
"$scratch/packer-sdc" renderdocs -src provisioner/web-docs -partials "$partials" -dst "$1"
