#!/usr/bin/env bash
# Usage: run_wine.sh PROGRAM [ARGUMENT...]
# Runs a Windows program. Wine's first start in a folder takes some seconds, and each test has its own.
set -euo pipefail
wine=/usr/lib/wine/wine64
[[ -x $wine ]] || {
  echo "whittle: '$wine' is missing; install it with: apt-get install wine wine64" >&2
  exit 1
}
export WINEPREFIX=${TEST_TMPDIR:-${XDG_CACHE_HOME:-$HOME/.cache}/whittle}/wine
export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
# Wine's own processes would otherwise hold the program's streams open.
[[ -e $WINEPREFIX/.ready ]] || { "$wine" wineboot && touch "$WINEPREFIX/.ready"; } </dev/null >/dev/null 2>&1
"$wine" cmd /c exit </dev/null >/dev/null 2>&1
program=$1
shift
[[ -e $program ]] || program+=.exe
exec "$wine" "$program" "$@"
