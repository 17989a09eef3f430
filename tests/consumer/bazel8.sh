#!/usr/bin/env bash
# Is Bazel 8 for the workspace that it is called from, with the machine's own compiler and without a registry.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup/common.sh"

package=bazel=8.7.0=hb33958a_0
prefix=$("$whittle_root/tools/setup/conda_env.sh" bazel8)
bazel7=$("$whittle_root/tools/setup/conda_env.sh" toolchain)
modules7=$(dirname "$("$whittle_root/tools/setup/offline_modules.sh" "$bazel7/bin/bazel-real")")
modules=$whittle_cache/modules8-$(content_key "$0" - <<<"$prefix $modules7")

# The package asks for a Java tool that conda-forge lacks. Installing it by its URL skips the solver.
install_bazel() {
  local client url
  client=$(conda_client)
  url=$("$client" search --json --override-channels --channel conda-forge "$package" | grep -o '"url": *"[^"]*' | cut -d '"' -f 4)
  "$client" install --quiet --yes --prefix "$prefix" "$url"
}

# Bazel 8 leaves finding the compiler to rules_cc, and Debian's is too old for that. Bazel 7's scripts do it instead.
add_compiler_detection() {
  local scripts=rules_cc/cc/private/toolchain
  cp --no-preserve=mode "$bazel7"/share/bazel/install/*/embedded_tools/tools/cpp/*.{bzl,sh,tpl} $scripts
  sed -i -E "s#@bazel_tools//tools/cpp:([[:alnum:]_.]+\.(bzl|sh|tpl))#@rules_cc//${scripts#*/}:\1#g" $scripts/*.{bzl,tpl}
  sed -i /xcode/d rules_cc/cc/extensions.bzl
  printf '%s\n' 'cc = use_extension("//cc:extensions.bzl", "cc_configure")' \
    'use_repo(cc, "local_config_cc", "local_config_cc_toolchains")' \
    'register_toolchains("@local_config_cc_toolchains//:all")' >>rules_cc/MODULE.bazel
}

create() {
  install_bazel
  cp -R "$modules7" "$modules"
  cd "$modules"
  rm .complete
  sed -i -e "s#$modules7#$modules#" -e '/^common:workspace/d' -e /apple_support/d -e 's/^common:bzlmod/common/' bazelrc
  add_compiler_detection
  local module
  for module in bazel_features rules_shell; do
    mkdir "$module"
    echo "module(name = \"$module\")" >"$module/MODULE.bazel"
    echo "common --override_module=$module=$modules/$module" >>bazelrc
  done
  mkdir rules_shell/shell
  touch rules_shell/shell/BUILD
  for module in sh_binary sh_library; do
    echo "def $module(name, srcs = [], **_): native.filegroup(name = name, srcs = srcs)" >"rules_shell/shell/$module.bzl"
  done
  # As in Bazel 9, nothing is loaded for a BUILD file that does not ask for it.
  echo "common --incompatible_autoload_externally= --repo_env=WHITTLE_LIBRARIES=conda --disk_cache=$whittle_cache/disk" >>bazelrc
}
install_once "$modules" create

install_bases=("$prefix"/share/bazel/install/*/)
exec "$prefix/bin/bazel-real" "--output_user_root=$whittle_cache/out" "--install_base=${install_bases[0]%/}" \
  "--server_javabase=$prefix/lib/jvm" "--bazelrc=$modules/bazelrc" "$@"
