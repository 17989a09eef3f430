#!/usr/bin/env bash
# Usage: pack.sh STRIP ARCHIVE FOLDER [PATH_IN_FOLDER FILE]...
# It strips what goes in bin/ and lib/. The same files give the same bytes.
set -euo pipefail

strip=$(readlink -f "$1") archive=$2 folder=$3
shift 3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
while (($#)); do
  mkdir -p "$(dirname "$stage/$folder/$1")"
  case $1 in
    bin/* | lib/*) (exec -a llvm-strip "$strip" --strip-unneeded "$2" -o "$stage/$folder/$1") ;;
    *) ln -s "$PWD/$2" "$stage/$folder/$1" ;;
  esac
  shift 2
done
tar --create --dereference --hard-dereference --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner \
  --mode=u+w,go=rX --directory="$stage" "$folder" | gzip --no-name >"$archive"
