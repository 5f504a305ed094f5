#!/bin/sh
# Writes stored.tar.gz with the wvbatch 1.1.0 that $1 names. The archive never
# changes; this says what is in it.
set -eu
wvbatch=$1
archive=$(cd "$(dirname "$0")" && pwd)/stored.tar.gz
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/stored"
cd "$scratch/stored"
export GIT_CONFIG_GLOBAL="$scratch/gitconfig" GIT_CONFIG_NOSYSTEM=1
git config --global user.name Test
git config --global user.email test@example.com
git config --global init.defaultBranch main
git config --global init.templateDir ''
git config --global core.logAllRefUpdates false
git config --global uploadpack.allowFilter true
git config --global "url.file://$PWD/remotes/.insteadOf" https://git.example.com/acme/

for name in api web late converted; do
  git init -q "$scratch/$name"
  printf 'one\r\nold\r\n' >"$scratch/$name/a"
  git -C "$scratch/$name" add a
  if [ $name = converted ]; then
    echo 'a text' >"$scratch/$name/.gitattributes"
    git -C "$scratch/$name" add .gitattributes
  fi
  git -C "$scratch/$name" commit -qm Start
  git init -q --bare "remotes/$name.git"
  git -C "$scratch/$name" push -q "$PWD/remotes/$name.git" main
  echo "https://git.example.com/acme/$name.git" >>repos.txt
done

run() { "$wvbatch" run --repos repos.txt --json "$@" || test $? = 1; }
mv remotes/late.git .
run --root work --literal old --with new >run.jsonl
mv late.git remotes
sed -i "s|$PWD|/stored|g" run.jsonl
grep -v '"root":"web"' run.jsonl >approved.jsonl

for k in 1 2; do
  run --root "$scratch/shards" --shard $k/2 --exec 'mv a b; echo 1 > c; chmod +x c' >shard-$k.jsonl
done
mkdir files
echo 1 >files/new
run --root sparse --template files --branch old --message Old --push >pushed.jsonl
tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$archive" .
