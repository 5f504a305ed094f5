# Keeps a migration going until all of it is merged. Save as
# .github/workflows/advance.yml in a repository that holds migration.yaml, with
# max-open in it, and a Linux build of wvbatch as bin/wvbatch.
# The secret FLEET_TOKEN must be allowed to push to the repositories, and to open
# and merge pull requests there.
name: advance

on:
  schedule:
    - cron: "17 6 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read

concurrency: migrate # two runs at once could each fill max-open

jobs:
  advance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Merge what is ready, and open the next wave
        env:
          GH_TOKEN: ${{ secrets.FLEET_TOKEN }}
        run: |
          # Always the same author, since another one would replace each commit.
          git config --global user.name "Migration job"
          git config --global user.email migration@example.com
          # One repository's failure must not stop the rest.
          result=0
          bin/wvbatch status -f migration.yaml --merge --yes || result=1
          bin/wvbatch run -f migration.yaml --pull-request --discard || result=1
          bin/wvbatch status -f migration.yaml --json | bin/wvbatch report --format markdown >>"$GITHUB_STEP_SUMMARY" || result=1
          exit "$result"
