# goreleaser release --snapshot --clean
# builds the archives into dist/. It needs no tag or remote, and publishes
# nothing. The version is the one in internal/ui/version.
version: 2
project_name: wvbatch

before:
  hooks:
    - sh .ci/licenses THIRD-PARTY-LICENSES

builds:
  - main: ./cmd/wvbatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, CONTRIBUTING.md, LICENSE, THIRD-PARTY-LICENSES, docs, examples, schemas]

checksum:
  name_template: checksums.txt

release:
  disable: true
