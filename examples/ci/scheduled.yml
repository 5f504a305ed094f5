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
      - name: Run, open the next wave, and merge what is ready
        env:
          GH_TOKEN: ${{ secrets.FLEET_TOKEN }}
          # A check that no rule requires counts only once it has started.
          SECONDS_FOR_CHECKS: 600
        run: |
          # Always the same author, since another one would replace each commit.
          git config --global user.name "Migration job"
          git config --global user.email migration@example.com
          result=0
          bin/wvbatch run -f migration.yaml --pull-request --discard || result=$?
          # With 1, some repositories have failed, and their pull requests are held back.
          [ "$result" -le 1 ] || exit "$result"
          sleep "$SECONDS_FOR_CHECKS"
          bin/wvbatch status -f migration.yaml --merge --yes --json >status.jsonl || result=$?
          bin/wvbatch report --format markdown status.jsonl >>"$GITHUB_STEP_SUMMARY" || result=$?
          exit "$result"
