#!/usr/bin/env bash
# Times a language model beside llama.cpp. docs/narrow-weights.md has the method; --help lists the flags.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup/common.sh"

python=$("$whittle_root/tools/setup/conda_env.sh" torch_latest)/bin/python
requirements=$whittle_root/benchmarks/language/requirements.txt
peers=$whittle_cache/peers-$(content_key "$requirements")
install_once "$peers" "$python" -m pip install --quiet --no-deps --target "$peers" --requirement "$requirements"
# Newton's Opticks is in the public domain, and Debian has it among Go's test data.
text=$("$whittle_root/tools/setup/debian_packages.sh" golang-1.19-src)/usr/share/go-1.19/src/testdata/Isaac.Newton-Opticks.txt

export PYTHONPATH=$whittle_root:$peers
exec "$python" -B -m benchmarks.language.compare "--text=$text" "$@"
