# shellcheck shell=bash
# What the set-up scripts share: where things go, and which conda client to use.

whittle_root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
whittle_cache=${WHITTLE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/whittle}
export whittle_root whittle_cache

die() {
  echo "whittle: $*" >&2
  exit 1
}

# Usage: require COMMAND HOW_TO_INSTALL
require() {
  command -v "$1" >/dev/null || die "'$1' is missing; $2"
}

conda_client() {
  local client
  for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if command -v "$client"; then return; fi
  done
  die "micromamba, mamba or conda is missing; install one, for example as mamba.readthedocs.io describes"
}

# Prints a short key for the contents of the given files; - is standard input.
content_key() {
  cat "$@" | sha256sum | cut -c1-12
}

# Usage: install_once FOLDER COMMAND...
# Runs COMMAND unless FOLDER is complete. An interrupted install is started again.
install_once() {
  local folder=$1
  shift
  [[ -e $folder/.complete ]] && return
  require flock "install it with: apt-get install util-linux"
  mkdir -p "$whittle_cache"
  (
    flock 9
    [[ -e $folder/.complete ]] && exit
    rm -rf "$folder"
    "$@" >&2
    touch "$folder/.complete"
  ) 9>"$whittle_cache/install.lock"
}
