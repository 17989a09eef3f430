#!/usr/bin/env bash
# Usage: write_params_types.sh HEADER...
# Prints the source that defines AllParamsTypes(), for the kernels that the headers declare.
set -euo pipefail

kernels() {
  sed 's|//.*||' "$1" | tr '\n' ' ' | grep -oE 'inline constexpr +\w*Kernel(<[^>]*>)? +k\w+' | sed 's/.* //' || true
}

echo '#include "compiler/aot/params_type.h"'
calls=
for file; do
  header=runtime/${file##*runtime/}
  names=$(kernels "$file")
  [[ -z $names ]] || echo "#include \"$header\""
  for name in $names; do
    calls+="  AddParamsType(\"$header\", \"$name\", kernels::$name, types);"$'\n'
  done
done
printf 'whittle::aot::ParamsTypes whittle::aot::AllParamsTypes() {\n  ParamsTypes types;\n%s  return types;\n}\n' "$calls"
