#!/usr/bin/env bash
# Runs the migration in migration.yaml as N shards under GNU parallel, then merges
# their reports. One wvbatch already keeps one machine busy; to use several, set
# PARALLEL='--sshloginfile hosts --workdir . --basefile migration.yaml'.
#
# usage: parallel.sh N FLAG...     with more flags of wvbatch run, such as --push
set -euo pipefail

count=${1:?give the number of shards}
shift
status=0

# The commands go in as lines. In its arguments, parallel would replace a {} or a
# {#} of your flags. Each shard's report is printed whole when it ends.
for k in $(seq "$count"); do
  printf '%q ' wvbatch run -f migration.yaml --shard "$k/$count" --json "$@"
  echo
done | PARALLEL_SHELL=bash parallel --jobs "$count" >shards.jsonl || status=1
wvbatch report shards.jsonl || status=1
exit "$status"
