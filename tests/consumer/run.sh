#!/usr/bin/env bash
# Uses the rules from a separate module, with the system's gcc. Arguments go to `bazel test`.
set -euo pipefail
cd "$(dirname "$0")"

export CC=gcc
bazel=../../tools/bazel
flags=(--symlink_prefix=/ --lockfile_mode=off)
trap '"$bazel" shutdown' EXIT

"$bazel" test "${flags[@]}" --test_output=errors //:rt_test //:user_test "$@"
# The same targets in WORKSPACE mode. Building them again would only repeat the compiler's work.
WHITTLE_MODE=workspace "$bazel" build "${flags[@]}" --nobuild //:all
