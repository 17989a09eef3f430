#!/usr/bin/env bash
# Usage: pack.sh ARCHIVE FOLDER [PATH_IN_FOLDER FILE]...
# The same files give the same bytes.
set -euo pipefail

archive=$1 folder=$2
shift 2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
while (($#)); do
  mkdir -p "$(dirname "$stage/$folder/$1")"
  ln -s "$PWD/$2" "$stage/$folder/$1"
  shift 2
done
tar --create --dereference --hard-dereference --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner \
  --mode=u+w,go=rX --directory="$stage" "$folder" | gzip -3 --no-name >"$archive"
