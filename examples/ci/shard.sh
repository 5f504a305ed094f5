#!/usr/bin/env bash
# Migrates one shard of a fleet: clones its repositories, applies their plans,
# and pushes a branch to each one whose plans all succeeded. Run it again after
# any failure. Needs wvbatch, git and jq.
#
# usage: REMOTE=URL BRANCH=NAME shard.sh K/N [FLAG of wvbatch apply...]
#
# Reads plans.jsonl, in which each root names a repository below $REMOTE.
# Writes repos/ROOT and reports/shard-K.jsonl.
set -euo pipefail

shard=${1:?give the shard as K/N}
shift
: "${REMOTE:?set it to the URL that holds the repositories}" "${BRANCH:?set it to the branch to push}"
report=reports/shard-${shard%/*}.jsonl
mkdir -p repos reports
rm -f "$report"
status=0

checkout() {
  # The clone gets its name last, so that a killed one is never taken for whole.
  local dir=repos/$1 draft=repos/$1.cloning
  [[ $1 == /* || $1/ == ../* || -d $dir ]] && return # apply refuses a root outside repos
  rm -rf "$draft"
  git clone --quiet --depth 1 --no-single-branch -- "$REMOTE/$1" "$draft" || return
  # Carry on from the branch, if an earlier run pushed it.
  git -C "$draft" switch --quiet "$BRANCH" 2>/dev/null ||
    git -C "$draft" switch --quiet --create "$BRANCH" || return
  mv "$draft" "$dir"
}

publish() {
  local dir=repos/$1
  [ -e "$dir/.git" ] || return # or git would act on a repository further up
  git -C "$dir" add --all || return
  git -C "$dir" diff --cached --quiet || git -C "$dir" commit --quiet --message "${MESSAGE:-$BRANCH}" || return
  git -C "$dir" push --quiet origin "HEAD:refs/heads/$BRANCH"
}

# A broken line belongs to no root, and its repository would be pushed without it.
verdicts=$(wvbatch validate plans.jsonl) || { grep -v '^valid ' <<<"$verdicts" >&2; exit 1; }

roots=$(wvbatch validate --json --shard "$shard" plans.jsonl | jq -rs 'map(.root // empty) | unique[]')
while IFS= read -r root; do
  # A repository that cannot be cloned fails in the report, as INVALID_ROOT.
  [ -z "$root" ] || checkout "$root" </dev/null || status=1
done <<<"$roots"

wvbatch apply --json --shard "$shard" --root repos "$@" plans.jsonl >"$report" || status=$?

# Only a run that reached its end shows that a root has no plan left to apply.
roots=$(jq -rs '
  select(last | .type == "summary" and (.interrupted or .error | not))
  | map(select(.type == "result")) | group_by(.root)[]
  | select(all(.status == "applied" or .status == "already_applied"))
  | first.root' "$report")
while IFS= read -r root; do
  [ -z "$root" ] || publish "$root" </dev/null || { echo "could not push $root" >&2; status=1; }
done <<<"$roots"
exit "$status"
