#!/usr/bin/env bash
# Follows the examples of docs/architecture.md in a copy of the checkout, and tests what they add.
set -euo pipefail
# shellcheck source=tests/consumer/common.sh
source "$(dirname "$0")/common.sh"

cd "$work/whittle"
trap 'tools/bazel clean --expunge; rm -rf "$work"' EXIT
"$(tools/setup/conda_env.sh python)/bin/python" -B tests/consumer/add_examples.py
tools/bazel test //compiler/passes:passes_test
tools/bazel test //tests/operators:operators_test --test_arg=-k --test_arg=spherical_bessel_j0 --test_sharding_strategy=disabled
echo TINY >model.tiny
tools/bazel run //compiler:optimizer -- model.tiny --input_dims=3 --print_graph -o tiny.ptl | grep aten::relu ||
  fail "the importer's model has no relu"
