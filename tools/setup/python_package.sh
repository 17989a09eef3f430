#!/usr/bin/env bash
# Usage: python_package.sh NAME==VERSION
# Unpacks a package of the Python index into the cache, without its dependencies, and prints the folder.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

python=$("$whittle_root/tools/setup/conda_env.sh" lint)/bin/python
folder=$whittle_cache/python-$(content_key - <<<"$1")
install_once "$folder" "$python" -m pip install --quiet --no-deps --no-compile --target "$folder" "$1"
echo "$folder"
