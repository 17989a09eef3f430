#!/usr/bin/env bash
# Usage: shared_closure.sh PREFIX PATTERN...
# Prints the sonames of PREFIX/lib/libPATTERN.so and of the libraries of PREFIX that they load.
set -euo pipefail

prefix=$1
shift
libraries=()
for pattern in "$@"; do
  mapfile -t -O "${#libraries[@]}" libraries < <(compgen -G "$prefix/lib/lib$pattern.so")
done

# Of a library's names, the soname is the one that the file contains. This needs no binutils.
soname() {
  local candidate
  for candidate in "$1".*; do
    if grep -qaP "\x00\Q${candidate##*/}\E\x00" "$1"; then
      echo "${candidate##*/}"
      return
    fi
  done
  echo "${1##*/}"
}

# abseil's fifty come last, since the loader looks for each symbol in the libraries in this order.
for library in "${libraries[@]}"; do
  soname "$library"
  ldd "$library" | awk -v prefix="$prefix/" 'index($3, prefix) == 1 { print $1 }'
done | awk '{ print /^libabsl_/, $0 }' | LC_ALL=C sort -u | cut -d ' ' -f 2
