# shellcheck shell=bash
# Sets `root`, the checkout, and `work`, a temporary folder. $work/whittle is a git repository with the checkout's
# tracked files, as they are now.

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "consumer: $*" >&2
  exit 1
}

mkdir "$work/whittle"
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$work/whittle" -x
git -C "$work/whittle" init --quiet --initial-branch=main
git -C "$work/whittle" add .
git -C "$work/whittle" -c user.name=test -c user.email=test@example.com commit --quiet -m Snapshot
