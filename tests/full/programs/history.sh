#!/bin/sh
# Builds a history whose hashes depend on nothing but its contents, and prints them.
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test GIT_AUTHOR_DATE='1000000000 +0000'
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test GIT_COMMITTER_DATE='1000000000 +0000'

git init -q -b main origin
for step in 1 2 3 4 5 6 7 8; do
    seq "$step" 3 300000 >origin/numbers
    seq $((step * 20000)) >origin/growing
    git -C origin add .
    git -C origin commit -q -m "Step $step"
done
git -C origin -c pack.threads=4 gc -q --aggressive
git clone -q --no-local origin copy
git -C copy fsck --strict --no-progress
git -C copy log --format=%H
git -C copy log --patch -- growing | cksum
