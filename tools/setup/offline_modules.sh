#!/usr/bin/env bash
# Usage: offline_modules.sh BAZEL_BINARY
# Provides the Bazel modules that Whittle needs without Bazel's registry, and prints the bazelrc that points at them.
# rules_cc and skylib come from Debian's packages, platforms from inside Bazel, and Highway from conda-forge. The other
# modules get empty stand-ins: conda-forge's libraries take the place of Whittle's, and those of bazel_tools are not used.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

bazel_binary=${1:?usage: offline_modules.sh BAZEL_BINARY}
mapfile -t all_modules < <(
  {
    sed -n 's/^bazel_dep(name = "\([^"]*\)".*/\1/p' "$whittle_root/MODULE.bazel"
    printf '%s\n' apple_support bazel_skylib buildozer rules_{java,license,proto,python}
  } | LC_ALL=C sort -u
)
modules=$whittle_cache/modules-$(content_key "$0" "$whittle_root"/{.bazelversion,third_party/conda/highway.lock} - <<<"${all_modules[*]}")
if [[ ! -e $modules/.complete ]]; then
  debian=$("$whittle_root/tools/setup/debian_packages.sh" bazel-rules-cc bazel-skylib) ||
    die "set WHITTLE_OFFLINE=0 to take rules_cc from Bazel's registry instead"
  highway=$("$whittle_root/tools/setup/conda_env.sh" highway)
fi

copy_modules() {
  cp -R "$debian/usr/share/bazel/rules/cc" rules_cc
  cp -R "$debian/usr/share/bazel/tools/skylib" bazel_skylib
  sed -i /cc_host_toolchain_alias/d rules_cc/cc/BUILD # Bazel 7 has no such rule.
  unzip -q "$bazel_binary" 'platforms/*'
  mkdir highway
  cp -R "$highway/include/hwy" highway
}

declare_modules() {
  local module
  for module in "${all_modules[@]}"; do
    mkdir -p "$module"
    echo "module(name = \"$module\")" >"$module/MODULE.bazel"
    touch "$module/BUILD" "$module/WORKSPACE"
    echo "common:bzlmod --override_module=$module=$modules/$module" >>bazelrc
  done
  echo 'bazel_dep(name = "platforms")' | tee -a bazel_skylib/MODULE.bazel >>rules_cc/MODULE.bazel
  echo 'bazel_dep(name = "bazel_skylib")' >>rules_cc/MODULE.bazel
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' >>platforms/MODULE.bazel
  echo 'bazel_dep(name = "rules_license")' >>platforms/MODULE.bazel
  mkdir -p registry rules_license/rules rules_python/python
  touch rules_license/rules/BUILD rules_python/python/BUILD
  printf 'def license(name, **_): native.filegroup(name = name)\n' >rules_license/rules/license.bzl
  printf 'def py_binary(**_): pass\npy_test = py_binary\npy_library = py_binary\n' >rules_python/python/defs.bzl
  for module in rules_cc bazel_skylib rules_license rules_python; do
    echo "common:workspace --override_repository=$module=$modules/$module" >>bazelrc
  done
  echo "common:bzlmod --registry=file://$modules/registry --lockfile_mode=off --check_direct_dependencies=off" >>bazelrc
}

create() {
  require unzip "install it with: apt-get install unzip"
  mkdir -p "$modules"
  cd "$modules"
  copy_modules
  declare_modules
}

install_once "$modules" create
echo "$modules/bazelrc"
