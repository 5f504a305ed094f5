#!/bin/sh
# Renames loadCfg to loadConfig in a scratch copy of the example repositories.
# It runs the wvbatch that $WVBATCH names, or else builds one from this checkout.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/bin"
if [ -n "${WVBATCH:-}" ]; then
  cp "$(command -v "$WVBATCH")" "$scratch/bin/wvbatch"
else
  go build -C "$examples/.." -o "$scratch/bin/" ./cmd/wvbatch
fi
PATH=$scratch/bin:$PATH
cp -R "$examples/repos" "$scratch/repos"
cd "$scratch"

show() {
  printf '\n$ %s\n' "$1"
  eval "$1" 2>&1
}

show "wvbatch plan replace --literal loadCfg --word --with loadConfig --roots 'repos/*' > plans.jsonl"
show "wvbatch check --diff plans.jsonl"
show "wvbatch apply plans.jsonl"
show "wvbatch apply plans.jsonl"
