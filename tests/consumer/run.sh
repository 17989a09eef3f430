#!/usr/bin/env bash
# Usage: run.sh [git|archive|workspace|bazel8|remote]...
# Depends on Whittle from empty folders, in each way that docs/building.md shows and with the README's example.
set -euo pipefail
# shellcheck source=tests/consumer/common.sh
source "$(dirname "$0")/common.sh"

# Usage: block PAGE FIRST_LINE
block() {
  awk -v first="$2" '/^```/ { shown = 0; opened = 1; next } opened && $0 == first { shown = 1 } { opened = 0 } shown' \
    "$root/$1" | grep '' || fail "$1 has no block that starts with $2"
}

# Usage: dependency FIRST_LINE [TOOLS_ARCHIVE]
dependency() {
  local archive=${2:-/dev/null}
  block docs/building.md "$1" | sed -e "s|\"URL\"|\"file://$work/whittle\"|" \
    -e "s|\"COMMIT\"|\"$(git -C "$work/whittle" rev-parse HEAD)\"|" -e "s|\"ARCHIVE_URL\"|\"file://$archive\"|" \
    -e "s|\"SHA256\"|\"$(sha256sum <"$archive" | cut -c1-64)\"|"
}

tools_archive() {
  (cd "$root" && env -u CC -u WHITTLE_MODE tools/bazel build //tools/release >&2) || fail "the archive does not build"
  readlink -f "$root/bazel-bin/tools/release/whittle-linux-x86_64.tar.gz"
}

bazel() { "${launcher:-$work/whittle/tools/bazel}" "$@"; }

write_app() {
  mkdir app
  block docs/building.md '# .bazelrc' >.bazelrc
  block README.md '# app/BUILD.bazel' >app/BUILD.bazel
  block README.md '// reader.cc' >app/reader.cc
  cp "$root/app/digits.ptl" app
  echo 'int main() {}' >app/plain.cc
  cat >>app/BUILD.bazel <<'BUILD'
load("@rules_cc//cc:defs.bzl", "cc_test")
load("@whittle//rules:defs.bzl", "size_test")

size_test(name = "budget", binary = ":reader", max_stripped = "128KiB")

# Has the flags of a program without Whittle.
cc_binary(name = "plain", srcs = ["plain.cc"])

# Bazel's defaults for a test: C++14, and dynamic linking.
cc_test(name = "reader_test", size = "small", srcs = ["reader.cc"], data = ["digits.ptl"], deps = [":rt"])
BUILD
}

# These run the tools that the README's example does not.
add_other_rules() {
  block docs/custom-operators.md '// ops.cc' >app/ops.cc
  cat >>app/BUILD.bazel <<'BUILD'
load("@whittle//rules:defs.bzl", "aot_model", "custom_op_library", "optimized_model")

custom_op_library(name = "ops", srcs = ["ops.cc"])
optimized_model(name = "fast", model = "digits.ptl", custom_ops = [":ops"])
aot_model(name = "fixed", model = ":fast")
BUILD
}

# Usage: flags TARGET
flags() {
  bazel aquery --noshow_progress --ui_event_filters=-info --include_param_files "mnemonic('CppCompile|CppLink', $1)" |
    tr " '" '\n' | grep -E '^-[A-Za-z]' | grep -vE '^-frandom-seed|^-Wl,--(start|end)-lib$' | sort -u
}

# Usage: not_fetched REPOSITORY...
not_fetched() {
  local external repository
  external=$(bazel info output_base)/external
  for repository; do
    ! compgen -G "$external/*whittle_$repository" || fail "the build fetched whittle_$repository"
  done
}

check_app() {
  bazel test --test_output=errors //...
  bazel run //app:reader | grep -E '^-?[0-9]' || fail "the reader printed no score"
  not_fetched server torch
  local added
  added=$(comm -23 <(flags //app:reader) <(flags //app:plain))
  [[ $added == -Wl,--gc-sections ]] || fail "besides --gc-sections, these reach the user's flags: $added"
}

check_prebuilt_app() {
  add_other_rules
  check_app
  bazel run //app:rt_size.push -- --help | grep -e --project || fail "the archive's client does not start"
  not_fetched host llvm onnx zip
}

try_git() {
  export CC=gcc
  dependency '# MODULE.bazel' >MODULE.bazel
  bazel build //app:reader
  not_fetched llvm onnx
  check_app
}

try_archive() {
  export CC=gcc
  local sources
  sources=$(dependency '# MODULE.bazel' | grep rules_cc && "$work/whittle/tools/release/sources.sh" "$work")
  printf '%s\n' "$sources" "$(dependency '# MODULE.bazel, for prebuilt tools' "$(tools_archive)")" >MODULE.bazel
  check_prebuilt_app

  mkdir whittle-linux-x86_64
  echo 9.9.9 >whittle-linux-x86_64/VERSION
  tar czf other.tar.gz whittle-linux-x86_64
  printf '%s\n' "$sources" "$(dependency '# MODULE.bazel, for prebuilt tools' "$PWD/other.tar.gz")" >MODULE.bazel
  ! bazel build //app:rt 2>errors || fail "the rules took the tools of another version"
  grep -m1 'are those of Whittle 9.9.9, but the rules' errors || fail "$(cat errors)"
}

try_workspace() {
  export WHITTLE_MODE=workspace
  dependency '# WORKSPACE' >WORKSPACE
  check_app
  bazel clean --expunge
  sed -i '$d' WORKSPACE
  dependency '# WORKSPACE, for prebuilt tools' "$(tools_archive)" >>WORKSPACE
  check_prebuilt_app
}

try_bazel8() {
  launcher=$root/tests/consumer/bazel8.sh
  bazel version | grep '^Build label: 8\.'
  dependency '# MODULE.bazel' >MODULE.bazel
  bazel build --nobuild //...
  bazel test --test_output=errors //app:rt_test
  bazel clean --expunge
  dependency '# MODULE.bazel, for prebuilt tools' "$(tools_archive)" >>MODULE.bazel
  check_prebuilt_app
}

try_remote() {
  launcher=$root/tests/consumer/bazel8.sh # BuildBox has dropped the version of the protocol that Bazel 7 speaks.
  local port=$((20000 + RANDOM % 10000))
  "$root/tests/consumer/executor.sh" "$port" "$work/executor" >"$work/executor.log" 2>&1 &
  executor=$!
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    kill -0 "$executor" || fail "the executor did not start: $(cat "$work/executor.log")"
    sleep 1
  done
  # With one strategy and no other cache, an action that passes has run there.
  local remote=("--remote_executor=grpc://127.0.0.1:$port" --spawn_strategy=remote --disk_cache=)
  dependency '# MODULE.bazel' >MODULE.bazel
  bazel test "${remote[@]}" --test_output=errors //app:rt_test
  dependency '# MODULE.bazel, for prebuilt tools' "$(tools_archive)" >>MODULE.bazel
  add_other_rules
  bazel test "${remote[@]}" --test_output=errors //...
}

(($#)) || set -- git archive workspace bazel8 remote
for way; do
  echo "consumer: by $way, at $SECONDS s"
  declare -F "try_$way" >/dev/null || fail "there is no way '$way'; use git, archive, workspace, bazel8 or remote"
  (
    mkdir "$work/$way"
    cd "$work/$way"
    trap '[[ -z ${executor:-} ]] || kill "$executor"; bazel clean --expunge' EXIT
    write_app
    "try_$way"
  )
done
