version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Messages to a terminal have nowhere to report their own failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Closing what was only read cannot lose data. Writers check Close, and
      # the fault tests hold them to it.
      - linters: [errcheck]
        text: 'Close` is not checked'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
