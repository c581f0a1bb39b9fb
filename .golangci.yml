version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, unconvert, usestdlibvars]
  settings:
    errcheck:
      exclude-functions:
        - golang.org/x/sys/windows.CloseHandle
        - golang.org/x/sys/windows.CloseServiceHandle
        - (*golang.org/x/sys/windows/svc/mgr.Mgr).Disconnect
    lll:
      line-length: 120
    staticcheck:
      checks: [all, -ST1000]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
