#!/usr/bin/env bash
# Usage: debian_packages.sh PACKAGE...
# Unpacks Debian's packages into the cache, without root, and prints the folder.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

packages=("$@")
folder=$whittle_cache/debian-$(content_key - <<<"$*")

unpack() {
  require apt-get "${packages[*]} come from Debian or Ubuntu, so build in a container of one"
  mkdir -p "$folder/download/apt/partial"
  cd "$folder/download"
  if ! apt-get -qq download "${packages[@]}" 2>/dev/null; then
    # A private package index, so that this needs no root.
    local private=(-o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache=$PWD/apt")
    apt-get -qq "${private[@]}" update
    apt-get -qq "${private[@]}" download "${packages[@]}" ||
      die "cannot download ${packages[*]}; check apt's sources and the network"
  fi
  local package
  for package in ./*.deb; do dpkg -x "$package" ..; done
  cd ..
  rm -rf download
}

install_once "$folder" unpack
echo "$folder"
