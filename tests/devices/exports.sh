#!/usr/bin/env bash
# Usage: tests/devices/exports.sh PART...
# Builds what `whittle export` writes with other toolchains than Bazel's, and runs it. The parts are cortex-m4 and
# windows, with gcc; android, on the desktop JVM; and swift, which needs root for a chroot and 3 GB of disk.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup/common.sh"
cd "$whittle_root"

tools/bazel build //cli:whittle //tests/bindings:kinds.ptl //examples/keyword_spotter:export
whittle=$PWD/bazel-bin/cli/whittle
spotter=$PWD/bazel-bin/examples/keyword_spotter
models=("$PWD/app/digits.ptl" "$PWD/bazel-bin/tests/bindings/kinds.ptl")
toolchain=$(tools/setup/conda_env.sh toolchain)
python=$(tools/setup/conda_env.sh torch)/bin/python
cmake=$(tools/setup/conda_env.sh cmake)/bin/cmake
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: build FOLDER CMAKE_FLAG...
build() {
  "$cmake" -GNinja "-DCMAKE_MAKE_PROGRAM=${cmake%/*}/ninja" -S "$1" -B "$1/build" "${@:2}" >/dev/null
  "$cmake" --build "$1/build"
}

# Usage: example PAGE LANGUAGE
example() {
  awk -v fence="\`\`\`$2" '$0 == fence { inside = 1; next } inside && /^```/ { exit } inside' "$whittle_root/docs/$1"
}

# Usage: check_digits PRINTED
check_digits() {
  "$python" -c 'import sys, torch, torch.jit.mobile as m
assert abs(float(sys.argv[2]) - m._load_for_lite_interpreter(sys.argv[1])(torch.zeros(1, 1, 8, 8))[0, 0]) < 1e-3' "${models[0]}" "$1"
}

# Usage: check_spotter RUNNER...
check_spotter() {
  rm -rf in out
  mkdir in
  cp "$spotter/clip.npy" in/0.npy
  "$@" --inputs=in --outputs=out
  "$python" -c 'import sys, numpy as np
want = np.load(sys.argv[1])
assert np.abs(np.load("out/0.npy") - want).max() < 0.02 * np.abs(want).max()' "$spotter/scores.npy"
}

# Usage: check_both_kinds SUFFIX "EMULATOR" CMAKE_FLAG...
check_both_kinds() {
  local emulator
  read -ra emulator <<<"$2"
  "$whittle" export "$spotter/model.pt2" --name=rt -o pruned
  "$whittle" export "$spotter/model.pt2" --name=net --compiled --optimize_for=memory -o compiled
  build pruned "${@:3}"
  build compiled "${@:3}"
  check_spotter "${emulator[@]}" "pruned/build/rt_runner$1" --model=pruned/model.ptl
  check_spotter "${emulator[@]}" "compiled/build/net_runner$1"
}

part_cortex-m4() {
  local board=$whittle_root/tools/cross/cortex_m root binutils
  root=$("$whittle_root/tools/setup/debian_packages.sh" picolibc-arm-none-eabi libstdc++-arm-none-eabi-dev gcc-arm-none-eabi)/usr
  binutils=$("$whittle_root/tools/setup/debian_packages.sh" binutils-arm-none-eabi)/usr
  local libc=$root/lib/picolibc/arm-none-eabi headers=("$root"/include/newlib/c++/*)
  local flags=(-mcpu=cortex-m4 -mfloat-abi=hard "-B$binutils/lib/arm-none-eabi/bin" -isystem "${headers[0]}"
    -isystem "${headers[0]}/arm-none-eabi" -isystem "$libc/include" -Wno-psabi)
  "$root/bin/arm-none-eabi-gcc" "${flags[@]}" -Os -c "$board/start.c"
  sed -e 's/@FLASH@/ORIGIN = 64, LENGTH = 3M/' -e 's/@RAM@/ORIGIN = 0x21000000, LENGTH = 16M/' "$board/board.ld" >board.ld
  check_both_kinds "" "$board/run.sh mps2-an386" -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
    "-DCMAKE_CXX_COMPILER=$root/bin/arm-none-eabi-g++" "-DCMAKE_CXX_FLAGS=${flags[*]}" \
    "-DCMAKE_AR=$binutils/bin/arm-none-eabi-ar" "-DCMAKE_RANLIB=$binutils/bin/arm-none-eabi-ranlib" \
    "-DCMAKE_EXE_LINKER_FLAGS=-nostdlib -T $PWD/board.ld $PWD/start.o -L$libc/lib/thumb/v7e-m+fp/hard" \
    "-DCMAKE_CXX_STANDARD_LIBRARIES=-Wl,--start-group -lc -lsemihost -lgcc -Wl,--end-group"
}

part_windows() {
  local compiler=x86_64-w64-mingw32-g++-posix wine=$whittle_root/tools/cross/run_wine.sh
  require $compiler "install it with: apt-get install g++-mingw-w64-x86-64-posix"
  check_both_kinds .exe "$wine" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=$compiler \
    -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=-static
  "$whittle" export "${models[0]}" --name=app_rt -o dll
  build dll -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=$compiler -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=-static
  mkdir app
  cp "${models[0]}" app
  cp dll/app_rt.h app/rt.h
  example c-api.md c >dll/build/reader.c
  x86_64-w64-mingw32-gcc-posix -I. -Idll dll/build/reader.c dll/build/libapp_rt_shared.dll -o dll/build/reader.exe
  check_digits "$("$wine" dll/build/reader.exe)"
}

part_android() {
  local jdk=$toolchain/lib/jvm android
  android=$("$whittle_root/tools/setup/debian_suite.sh" bullseye libandroid-23-java)/usr/share/java/com.android.android-23.jar
  "$whittle" export "${models[@]}" --name=rt --android -o rt
  JAVA_HOME=$jdk build rt/android -DCMAKE_CXX_COMPILER=g++
  [[ $(find rt -name '*.so') == rt/android/build/librt_jni.so ]] || die "the module has more than its one library"
  "$toolchain/bin/readelf" -lW rt/android/build/librt_jni.so | awk '$1 == "LOAD" && $NF != "0x4000" { exit 1 }' ||
    die "the library is not aligned to pages of 16 KB"
  example android.md java >Reader.java
  "$jdk/bin/javac" --release 8 -Xlint:-options -cp "$android" -d . rt/android/src/main/java/dev/whittle/*.java Reader.java
  cp "${models[0]}" .
  check_digits "$("$jdk/bin/java" -Xcheck:jni --enable-native-access=ALL-UNNAMED -Djava.library.path=rt/android/build Reader)"
}

part_swift() {
  local root
  root=$("$whittle_root/tools/setup/debian_suite.sh" trixie swiftlang libc6-dev libstdc++-14-dev bash dash coreutils git)
  mkdir -p app/{Sources/reader,Tests/BindingTests} "$root/project"
  "$whittle" export "${models[@]}" --name=rt --swift -o rt
  cp "${models[@]}" app
  cp "$whittle_root/tests/bindings/BindingTests.swift" app/Tests/BindingTests
  example swift.md swift >app/Sources/reader/main.swift
  cat >app/Package.swift <<'END'
// swift-tools-version:5.9
import PackageDescription
let whittle: [Target.Dependency] = [.product(name: "Whittle", package: "rt")]
let package = Package(name: "app", dependencies: [.package(path: "../rt")], targets: [
    .executableTarget(name: "reader", dependencies: whittle), .testTarget(name: "BindingTests", dependencies: whittle)])
END
  # shellcheck disable=SC2016  # The inner shell expands them.
  unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; mount --bind . "$0/project"
    chroot "$0" /usr/bin/env -i HOME=/tmp PATH=/usr/libexec/swift/bin:/usr/bin \
      bash -ec "cd /project/app; swift test; swift run --skip-build reader >printed"' "$root"
  check_digits "$(cat app/printed)"
}

for part; do
  declare -F "part_$part" >/dev/null || die "there is no part '$part'; use cortex-m4, windows, android or swift"
  mkdir "$work/$part"
  cd "$work/$part"
  "part_$part"
  echo "The export for $part passed."
done
