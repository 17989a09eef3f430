#!/usr/bin/env bash
# Usage: run.sh BOARD PROGRAM [ARGUMENT...]
# Runs a program on one of qemu's boards. WHITTLE_QEMU_FLAGS may hold more flags for qemu.
set -euo pipefail
board=$1
shift
command -v qemu-system-arm >/dev/null || {
  echo "whittle: 'qemu-system-arm' is missing; install it with: apt-get install qemu-system-arm" >&2
  exit 1
}

# Semihosting cannot make a runner's folder.
for argument; do
  [[ $argument != --outputs=* ]] || mkdir -p "${argument#*=}"
done

read -ra more <<<"${WHITTLE_QEMU_FLAGS:-}"
IFS=$'\t'
line="$*"
exec qemu-system-arm -M "$board" -display none -monitor none -serial none "${more[@]}" -kernel "$1" \
  -semihosting-config "enable=on,target=native,arg=${line//,/,,}"
