# A migration for wvbatch. Each key is a flag of wvbatch run, whose --help has them all.
# Paths start at this file's folder. The file alone never pushes anything.
version: 1

# Which repositories: a list with one remote on each line, an organisation, or both.
repos: repos.txt
# org: [acme]
# topic: [go]
# skip: [acme/legacy-*]
# if: test -e go.mod

# The forge, unless it is github.com. Its token comes from GH_TOKEN, GITLAB_TOKEN or GITEA_TOKEN.
# forge: gitea
# forge-url: https://git.example.com

# The change. Each step sees the result of those before it, and together they make one commit.
# Commands run in the checkout, and find this folder in $WVBATCH_DIR.
steps:
  - literal: loadCfg
    word: true
    with: loadConfig
  # - template: files
  # - exec: sh "$WVBATCH_DIR/fix.sh"

# A change is published only if this command passes.
# verify: go vet ./...

# What wvbatch publish makes of it. The first line of the message is the title.
branch: load-config
message: Rename loadCfg in {{wvbatch.name}}
pull-request: true # false only pushes the branch, as for a remote without a forge
# label: [migration]
# reviewer: [acme/platform]
# max-open: 50
