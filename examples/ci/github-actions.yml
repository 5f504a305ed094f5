# Save as .github/workflows/migrate.yml in a repository that holds plans.jsonl,
# approved.jsonl, shard.sh and a Linux build of wvbatch as bin/wvbatch.
# The secret FLEET_TOKEN must be allowed to push to the repositories.
name: migrate

on:
  workflow_dispatch:
    inputs:
      branch:
        description: The branch to push to each repository
        required: true

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # wvbatch counts from 1; strategy.job-index does not
    steps:
      - uses: actions/checkout@v4
      - name: Clone, apply and push
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          REMOTE: ${{ github.server_url }}/${{ github.repository_owner }}
          BRANCH: ${{ inputs.branch }}
          GH_TOKEN: ${{ secrets.FLEET_TOKEN }}
        run: |
          gh auth setup-git
          git config --global user.name "$GITHUB_ACTOR"
          git config --global user.email "$GITHUB_ACTOR@users.noreply.github.com"
          PATH=$PWD/bin:$PATH ./shard.sh "$SHARD" --approved approved.jsonl --sync none
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: reports/
          overwrite: true

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: reports
          merge-multiple: true
      - run: bin/wvbatch report --format markdown reports/shard-*.jsonl >>"$GITHUB_STEP_SUMMARY"
