#!/usr/bin/env bash
# Solves third_party/conda/NAME.spec and rewrites NAME.lock as name=version=build lines.
# An explicit lock file would tie everyone to one mirror. Lines that start with "pip:" name PyPI's packages.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

name=${1:?usage: relock.sh NAME}
require python3 "install it with: apt-get install python3"
base=$whittle_root/third_party/conda/$name
client=$(conda_client)
mapfile -t conda_packages < <(grep -vE '^(#|pip:)' "$base.spec")
mapfile -t pypi_packages < <(sed -n 's/^pip://p' "$base.spec")
pins=$("$client" create --dry-run --json --yes --override-channels --channel conda-forge \
  --prefix "$whittle_cache/unused" "${conda_packages[@]}" | python3 -c '
import json, sys
for package in json.load(sys.stdin)["actions"]["LINK"]:
    print(package["name"], package["version"], package.get("build", package.get("build_string")), sep="=")')
LC_ALL=C sort <<<"$pins" >"$base.lock"
((${#pypi_packages[@]} > 0)) || exit 0

# pip solves the rest against what conda has installed.
prefix=$("$whittle_root/tools/setup/conda_env.sh" "$name")
pins=$("$prefix/bin/python" -m pip install --dry-run --quiet --report - "${pypi_packages[@]}" | python3 -c '
import json, sys
for package in json.load(sys.stdin)["install"]:
    print("pip:{name}=={version}".format(**package["metadata"]))')
LC_ALL=C sort <<<"$pins" >>"$base.lock"
