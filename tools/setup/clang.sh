# shellcheck shell=bash disable=SC2154
# The compiler that tools/bazel gives to Bazel, after lines that set `toolchain` and `precompiled`.
# It precompiles the libraries' headers for Whittle's host tools, since they are most of a source's time.

# conda's configuration files add an rpath and an include folder, which must not reach a runner.
clang=("$toolchain/bin/clang" --no-default-config "--sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot"
  --start-no-unused-arguments "--ld-path=$toolchain/bin/ld.lld" --end-no-unused-arguments)
[[ " $* " == *" -DWHITTLE_HOST_TOOL "* ]] || exec "${clang[@]}" "$@"

flags=() dialect=()
while (($# > 0)); do
  case $1 in
    -MD) ;;
    -MF) dependencies=$2 && shift ;;
    -o) object=$2 && shift ;;
    -c) source=$2 && shift ;;
    -frandom-seed=* | -iquote?* | -isystem?* | -I*) flags+=("$1") ;;
    -iquote | -isystem) flags+=("$1" "$2") && shift ;;
    *) dialect+=("$1") ;;
  esac
  shift
done
flags+=("${dialect[@]}")

# Bazel gets the source's true dependencies, which also say which libraries it uses.
"${clang[@]}" "${flags[@]}" -w -M -MT "$object" -MF "$dependencies" "$source" || exit
headers=() folders=()
for path in $(grep -oE '[^ ]*/include/(absl/strings/string_view.h|gtest/gtest.h|nlohmann/json.hpp|google/protobuf/message.h|onnx/onnx_pb.h)' \
  "$dependencies" | sort -u | xargs -r readlink -f); do
  headers+=("${path##*/include/}")
  folders+=("-isystem${path%/include/*}/include")
done
[[ ${headers[*]} != *absl* ]] || headers+=(absl/status/statusor.h absl/strings/str_{cat,format,join}.h)
headers+=(algorithm cmath deque filesystem functional map memory optional ranges set span string variant vector)

header=$precompiled/$(echo "${folders[*]} ${headers[*]} ${dialect[*]}" | sha256sum | cut -c1-12).h
(
  flock 9
  [[ -e $header.pch ]] && exit
  printf '#include <%s>\n' "${headers[@]}" >"$header"
  "${clang[@]}" "${dialect[@]}" "${folders[@]}" -fpch-instantiate-templates -xc++-header "$header" -o "$header.pch"
) 9>"$header.lock" || exit
exec "${clang[@]}" "${flags[@]}" -include-pch "$header.pch" -c "$source" -o "$object"
