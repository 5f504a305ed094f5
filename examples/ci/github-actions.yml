# Save as .github/workflows/migrate.yml in a repository that holds migration.yaml
# and a Linux build of wvbatch as bin/wvbatch.
# The secret FLEET_TOKEN must be allowed to push to the repositories and to open
# pull requests there. The workflow's own token reaches only this repository.
name: migrate

on: workflow_dispatch

permissions:
  contents: read

concurrency: migrate # so that two runs do not take turns on one branch

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # wvbatch counts from 1; strategy.job-index does not
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Migrate
        env:
          K: ${{ matrix.shard }}
          N: ${{ strategy.job-total }}
          GH_TOKEN: ${{ secrets.FLEET_TOKEN }}
        run: |
          git config --global user.name "$GITHUB_ACTOR"
          git config --global user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          bin/wvbatch run -f migration.yaml --shard "$K/$N" --discard --logs logs --pull-request --json >"shard-$K.jsonl"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-*.jsonl
            logs/
          overwrite: true # so that a failed shard can be run again

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - run: bin/wvbatch report --format markdown shard-*.jsonl >>"$GITHUB_STEP_SUMMARY"
