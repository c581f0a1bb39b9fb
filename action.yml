name: kubeletsvc
description: Checks that machines would join with these Cluster API templates, with or without their image's profile.
branding: {icon: check-circle, color: blue}

inputs:
  templates:
    description: Files and folders of templates, one a line.
    required: true
  profile:
    description: The profile of the image that they boot, or its disk. Without one, the templates are linted.
  kubelet-version:
    description: The release to judge by, such as 1.35.
  options:
    description: Further options, one a line, such as --strict.
  report-file:
    description: Where to write the result. The ending chooses the format.
    default: kubeletsvc.sarif

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build kubeletsvc
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/kubeletsvc" ./cmd/kubeletsvc
    - name: Check the templates
      shell: bash
      # The inputs go through variables, so that no part of them is run as a command.
      env:
        TEMPLATES: ${{ inputs.templates }}
        PROFILE: ${{ inputs.profile }}
        KUBELET_VERSION: ${{ inputs.kubelet-version }}
        OPTIONS: ${{ inputs.options }}
        REPORT_FILE: ${{ inputs.report-file }}
      run: |
        args=(lint)
        [ -z "$PROFILE" ] || args=(verify "--root=$PROFILE")
        args+=("--kubelet-version=$KUBELET_VERSION" "--report-file=$REPORT_FILE")
        count=${#args[@]}
        while read -r line; do [ -z "$line" ] || args+=("--kubeadm-config=$line"); done <<<"$TEMPLATES"
        [ "${#args[@]}" -gt "$count" ] || { echo "The input templates is empty." >&2; exit 2; }
        while read -r line; do [ -z "$line" ] || args+=("$line"); done <<<"$OPTIONS"
        "$RUNNER_TEMP/kubeletsvc" "${args[@]}"
