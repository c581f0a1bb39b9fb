# A release has the same files as make dist, under the version of its tag.
version: 2
project_name: packer-plugin-kubelet
env: [CGO_ENABLED=0]

before:
  hooks:
    # This also builds the agents that the plugin embeds.
    - make guest-files VERSION={{ .Version }} DIST=bin/release

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}_x5.0_{{ .Os }}_{{ .Arch }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/base/version.Number={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# packer init finds a host's zip through this list of checksums, and expects only the plugin in it.
archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_x5.0_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    files: [none*]
checksum:
  name_template: "{{ .ProjectName }}_v{{ .Version }}_SHA256SUMS"

release:
  extra_files:
    - glob: bin/release/*

snapshot:
  # Packer accepts no other kind of prerelease.
  version_template: "{{ incpatch .Version }}-dev"
