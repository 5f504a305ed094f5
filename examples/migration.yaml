version: 1
repos: repos.txt
steps:
  - literal: loadCfg
    word: true
    with: loadConfig
  - exec: gofmt -w .
branch: load-config
message: Rename loadCfg in {{wvbatch.name}}
