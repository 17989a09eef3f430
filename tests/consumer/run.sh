#!/usr/bin/env bash
# Usage: run.sh [git|archive|workspace]...
# Depends on Whittle from empty folders, in each way that docs/building.md shows and with the README's
# example. Whittle is this checkout's tracked files, as they are now.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "consumer: $*" >&2
  exit 1
}

# Usage: block PAGE FIRST_LINE
block() {
  awk -v first="$2" '/^```/ { shown = 0; opened = 1; next } opened && $0 == first { shown = 1 } { opened = 0 } shown' \
    "$root/$1" | grep '' || fail "$1 has no block that starts with $2"
}

mkdir "$work/whittle"
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$work/whittle" -x
git -C "$work/whittle" init --quiet --initial-branch=main
git -C "$work/whittle" add .
git -C "$work/whittle" -c user.name=test -c user.email=test@example.com commit --quiet -m Snapshot
commit=$(git -C "$work/whittle" rev-parse HEAD)

# Usage: dependency FIRST_LINE
dependency() {
  block docs/building.md "$1" | sed -e "s|\"URL\"|\"file://$work/whittle\"|" -e "s|\"COMMIT\"|\"$commit\"|"
}

more_targets() {
  cat <<'BUILD'
load("@whittle//rules:defs.bzl", "size_test")

size_test(name = "budget", binary = ":reader", max_stripped = "128KiB")

# Has the flags of a program without Whittle.
cc_binary(name = "plain", srcs = ["plain.cc"])

# Bazel's defaults for a test: C++14, and dynamic linking.
cc_test(name = "reader_test", size = "small", srcs = ["reader.cc"], data = ["digits.ptl"], deps = [":rt"])
BUILD
}

bazel() { "$work/whittle/tools/bazel" "$@"; }

# Usage: flags TARGET
flags() {
  bazel aquery --noshow_progress --ui_event_filters=-info --include_param_files "mnemonic('CppCompile|CppLink', $1)" |
    tr " '" '\n' | grep -E '^-[A-Za-z]' | grep -vE '^-frandom-seed|^-Wl,--(start|end)-lib$' | sort -u
}

try() (
  mkdir -p "$work/$1/app"
  cd "$work/$1"
  case $1 in
    git)
      export CC=gcc
      dependency '# MODULE.bazel' >MODULE.bazel
      ;;
    archive)
      export CC=gcc
      "$work/whittle/tools/release/sources.sh" "$work" >MODULE.bazel
      ;;
    workspace)
      export WHITTLE_MODE=workspace
      dependency '# WORKSPACE' >WORKSPACE
      ;;
    *) fail "there is no way '$1'; use git, archive or workspace" ;;
  esac
  block docs/building.md '# .bazelrc' >.bazelrc
  block README.md '# app/BUILD.bazel' >app/BUILD.bazel
  more_targets >>app/BUILD.bazel
  block README.md '// reader.cc' >app/reader.cc
  cp "$root/app/digits.ptl" app
  echo 'int main() {}' >app/plain.cc
  output_base=$(bazel info output_base)
  trap 'bazel clean --expunge' EXIT

  bazel test --test_output=errors //...
  bazel run //app:reader | grep -E '^-?[0-9]' || fail "the reader printed no score"

  if compgen -G "$output_base/external/*whittle_server" || compgen -G "$output_base/external/*whittle_torch"; then
    fail "the rules installed gRPC or PyTorch"
  fi
  flags //app:reader >with.txt
  flags //app:plain >without.txt
  added=$(comm -23 with.txt without.txt)
  [[ $added == -Wl,--gc-sections ]] || fail "besides --gc-sections, these reach the user's flags: $added"
)

(($#)) || set -- git archive workspace
for way; do
  echo "consumer: by $way, at $SECONDS s"
  try "$way"
done
