#!/usr/bin/env bash
# Usage: debian_suite.sh SUITE PACKAGE...
# Unpacks packages of another Debian release into the cache, with all that they depend on, and prints the folder. It is
# a whole root folder, since their libraries do not suit this machine's.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

suite=$1
packages=("${@:2}")
folder=$whittle_cache/debian-$(content_key - <<<"$*")

unpack() {
  require apt-get "${packages[*]} come from Debian, so run this in a container of it"
  local state=$folder/apt mirror name package
  mkdir -p "$state"/{lists,archives}/partial "$folder"/{dev,proc,tmp}
  for name in bin lib lib64 sbin; do
    mkdir -p "$folder/usr/$name"
    ln -s "usr/$name" "$folder/$name"
  done
  # shellcheck disable=SC2016  # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
  : >"$state/status"
  local private=(-qq -y -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "Dir::State::Lists=$state/lists" -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-)
  apt-get "${private[@]}" update
  apt-get "${private[@]}" install --download-only --no-install-recommends "${packages[@]}"
  for package in "$state"/archives/*.deb; do
    dpkg --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$folder"
  done
  rm -rf "$state"
}

install_once "$folder" unpack
echo "$folder"
