#!/usr/bin/env bash
# Installs third_party/conda/NAME.lock if it is not installed yet, and prints its prefix.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

name=${1:?usage: conda_env.sh NAME}
lock=$whittle_root/third_party/conda/$name.lock
[[ -f $lock ]] || die "there is no environment '$name'; see third_party/conda"
prefix=$whittle_cache/env/$name-$(content_key "$lock")

create() {
  local client conda_packages pypi_packages
  client=$(conda_client)
  echo "whittle: installing the '$name' environment ($(wc -l <"$lock") packages) in $prefix"
  mapfile -t conda_packages < <(grep -v '^pip:' "$lock")
  mapfile -t pypi_packages < <(sed -n 's/^pip://p' "$lock")
  "$client" create --quiet --yes --override-channels --channel conda-forge --prefix "$prefix" "${conda_packages[@]}"
  if ((${#pypi_packages[@]} > 0)); then
    "$prefix/bin/python" -m pip install --quiet --no-deps --root-user-action=ignore "${pypi_packages[@]}"
  fi
}

install_once "$prefix" create
echo "$prefix"
