#!/usr/bin/env bash
# Usage: tools/release/sources.sh FOLDER
# Writes the source archive of the last commit there, and prints the lines of MODULE.bazel that use it.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"

[[ -d ${1:-} ]] || die "usage: tools/release/sources.sh FOLDER, which must exist"
name=whittle-$(git -C "$whittle_root" show HEAD:MODULE.bazel | sed -n 's/^    version = "\(.*\)",$/\1/p')
archive=$(readlink -f "$1")/$name.tar.gz
trap 'rm -f "$archive.partial"' EXIT
git -C "$whittle_root" archive --format=tar.gz --prefix="$name/" HEAD >"$archive.partial"
mv "$archive.partial" "$archive"
digest=$(sha256sum <"$archive" | cut -c1-64 | tr a-f A-F | basenc --base16 --decode | base64)

cat <<MODULE
bazel_dep(name = "whittle")
archive_override(
    module_name = "whittle",
    integrity = "sha256-$digest",
    strip_prefix = "$name",
    urls = ["file://$archive"],
)
MODULE
