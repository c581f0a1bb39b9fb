name: Real Windows
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

jobs:
  acceptance:
    runs-on: windows-2022
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: hashicorp/setup-packer@v3
        with:
          version: 1.15.1
      - name: Build and install the plugin
        run: |
          go build -o kubeletsvc-agent.exe ./cmd/kubeletsvc-agent
          gzip -9nc kubeletsvc-agent.exe > provisioner/payload/builds/kubeletsvc_windows_amd64.gz
          go build -o packer-plugin-kubelet.exe .
          packer plugins install --path packer-plugin-kubelet.exe github.com/kubeletsvc/kubelet
      - name: Make this runner the guest, over loopback WinRM
        shell: powershell
        run: |
          $password = 'Aa1!' + [guid]::NewGuid()
          "::add-mask::$password"
          New-LocalUser acceptance -Password (ConvertTo-SecureString $password -AsPlainText -Force)
          Add-LocalGroupMember Administrators acceptance
          Enable-PSRemoting -Force -SkipNetworkProfileCheck
          Set-Item WSMan:\localhost\Service\Auth\Basic $true
          Set-Item WSMan:\localhost\Service\AllowUnencrypted $true
          Add-Content $env:GITHUB_ENV "KUBELETSVC_WINDOWS_PASSWORD=$password"
      - name: Test
        run: go test -v -timeout 30m ./builder-tests/acceptance
        env:
          KUBELETSVC_WINDOWS_HOST: 127.0.0.1
          KUBELETSVC_WINDOWS_USER: acceptance
