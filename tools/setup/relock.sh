#!/usr/bin/env bash
# Solves third_party/conda/NAME.spec and rewrites NAME.lock as name=version=build lines.
# An explicit lock file would tie everyone to one mirror.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

name=${1:?usage: relock.sh NAME}
require python3 "install it with: apt-get install python3"
base=$whittle_root/third_party/conda/$name
client=$(conda_client)
pins=$("$client" create --dry-run --json --yes --override-channels --channel conda-forge \
  --prefix "$whittle_cache/unused" --file "$base.spec" | python3 -c '
import json, sys
for package in json.load(sys.stdin)["actions"]["LINK"]:
    print(package["name"], package["version"], package.get("build", package.get("build_string")), sep="=")')
LC_ALL=C sort <<<"$pins" >"$base.lock"
