#!/usr/bin/env bash
# Usage: write_texts.sh CMAKE_TEMPLATE LICENSE VERSION_SCRIPT ARCHIVE...
# Prints the source that defines cmake_project/texts.h. It reads NM, FLAGS, FAST_FLAGS and BINDINGS.
set -euo pipefail

define() {
  printf 'const char whittle::cmake_project::%s[] = R"text(' "$1"
  cat
  echo ')text";'
}

with_flags() {
  sed -e "s/@FLAGS@/$FLAGS/" -e "s/@FAST_FLAGS@/$FAST_FLAGS/" "$1"
}

echo '#include "cmake_project/texts.h"'
echo 'std::span<const whittle::catalog::SourceFile> whittle::cmake_project::BindingFiles() {'
echo 'static const catalog::SourceFile kFiles[] = {'
for file in $BINDINGS; do
  printf '{"bindings/%s", R"text(' "${file##*bindings/}"
  with_flags "$file"
  echo ')text"},'
done
echo '}; return kFiles; }'
with_flags "$1" | define kCMakeTemplate
define kLicense <"$2"
define kVersionScript <"$3"
# The routines of WHITTLE_INSTANTIATE are the only weak symbols that another source needs.
"$NM" --print-file-name --extern-only --demangle "${@:4}" |
  sed -nE -e 's| W (.*<\(whittle::kernels::Cpu\)[0-9]+>\()| T \1|' -e 's|^[^:]*/(runtime[a-z/]*)/lib[^/]*\.a:([a-z_0-9]+)[^:]*: *[0-9a-f]* +([BDRSTU]) (.*whittle.*)|\1 \2 \3 \4|p' |
  LC_ALL=C sort -u | define kSymbols
