#!/bin/sh
# Renames loadCfg to loadConfig in three local remotes, from the list to pushed
# branches. It needs no account and no network, and leaves nothing behind.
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
cd "$scratch"

# Your own git settings, such as signing, stay out of it.
export GIT_CONFIG_GLOBAL="$scratch/gitconfig"
git config --global user.name Demo
git config --global user.email demo@example.com
"$examples/remotes.sh"

show() {
  printf '\n$ %s\n' "$1"
  eval "$1" 2>&1
}

cp "$examples/migration.yaml" .
publish="wvbatch publish -f migration.yaml --root work"
show "cat migration.yaml repos.txt"
show "wvbatch run -f migration.yaml --root work --diff"
show "$publish"
show "git --no-pager -C remotes/billing.git show --stat load-config"
printf '\nA second time, it finds the branches in place and pushes nothing.\n'
show "$publish"
