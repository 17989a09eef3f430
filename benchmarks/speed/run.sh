#!/usr/bin/env bash
# Times Whittle beside its peers. docs/benchmarks.md has the method; --help lists the flags.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup/common.sh"

python=$("$whittle_root/tools/setup/conda_env.sh" torch)/bin/python
toolchain=$("$whittle_root/tools/setup/conda_env.sh" toolchain)
requirements=$whittle_root/benchmarks/speed/requirements.txt
peers=$whittle_cache/peers-$(content_key "$requirements")
install_once "$peers" "$python" -m pip install --quiet --no-deps --target "$peers" --requirement "$requirements"

export PYTHONPATH=$whittle_root:$peers PATH=$peers/bin:$PATH:$toolchain/bin OMP_NUM_THREADS=1 MKL_NUM_THREADS=1
exec "$python" -B -m benchmarks.speed.compare "$@"
