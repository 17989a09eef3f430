#!/usr/bin/env bash
# Usage: executor.sh PORT FOLDER
# Is a remote executor on loopback: BuildBox, which keeps its cache in FOLDER and runs each action in a folder that has
# only the action's inputs.
set -euo pipefail
root=$("$(dirname "$(readlink -f "$0")")/../../tools/setup/debian_suite.sh" sid buildbox)

# The programs need the C library of their own Debian release.
libraries=$root/usr/lib/x86_64-linux-gnu
loader=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries")
mkdir -p "$2/cache"
printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${loader[@]}" "$root/usr/bin/buildbox-run-hosttools")" >"$2/run"
chmod +x "$2/run"
exec "${loader[@]}" "$root/usr/bin/buildbox-casd" "--bind=127.0.0.1:$1" "--buildbox-run=$2/run" "--jobs=$(nproc)" "$2/cache"
