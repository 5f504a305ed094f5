#!/usr/bin/env bash
# Runs a migration as N shards under GNU parallel, then merges their reports.
# wvbatch alone already works on many roots at once; this also overlaps the
# cloning and pushing.
#
# usage: REMOTE=URL BRANCH=NAME parallel.sh N [FLAG of wvbatch apply...]
set -euo pipefail

count=${1:?give the number of shards}
shift
status=0

rm -f reports/shard-*.jsonl
# The odd replacement string leaves a {} in a --verify command alone.
seq -f "%g/$count" "$count" |
  parallel --jobs "$count" --quote -I @SHARD@ "$(dirname "$0")/shard.sh" @SHARD@ "$@" || status=1
wvbatch report reports/shard-*.jsonl || status=1
exit "$status"
