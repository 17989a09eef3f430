"""How Bazel calls clang for another device. Bazel's own features give all other flags."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "feature", "flag_group", "flag_set", "tool_path", "with_feature_set")
load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:defs.bzl", "cc_common")

_CXX = [ACTION_NAMES.cpp_compile, ACTION_NAMES.linkstamp_compile]
_COMPILE = _CXX + [ACTION_NAMES.c_compile, ACTION_NAMES.preprocess_assemble]
_LINK = [ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_dynamic_library, ACTION_NAMES.cpp_link_nodeps_dynamic_library]

def _flags(actions, flags, mode = None):
    when = [with_feature_set(features = [mode])] if mode else []
    return [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)], with_features = when)] if flags else []

def _toolchain_config_impl(ctx):
    attr = ctx.attr
    compiling = _flags(_COMPILE, attr.compile_flags) + _flags(_CXX, attr.cxx_flags)
    compiling += _flags(_COMPILE, ["-g"], "dbg") + _flags(_COMPILE, ["-O2", "-DNDEBUG"], "opt")
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        features = [
            feature(name = "dbg"),
            feature(name = "opt"),
            feature(name = "default_compile_flags", enabled = True, flag_sets = compiling),
            feature(name = "default_link_flags", enabled = True, flag_sets = _flags(_LINK, attr.link_flags + attr.libraries)),
        ] + [feature(name = name, enabled = True) for name in attr.supports],
        artifact_name_patterns = [
            artifact_name_pattern(category_name = category, prefix = pattern.split("*")[0], extension = pattern.split("*")[1])
            for category, pattern in attr.file_names.items()
        ],
        compiler = "clang",
        cxx_builtin_include_directories = attr.headers,
        target_cpu = attr.device,
        target_libc = attr.device,
        target_system_name = attr.device,
        tool_paths = [tool_path(name = name, path = path) for name, path in attr.tools.items()],
        toolchain_identifier = "whittle_" + attr.device,
    )

toolchain_config = rule(
    implementation = _toolchain_config_impl,
    attrs = {
        "compile_flags": attr.string_list(),
        "cxx_flags": attr.string_list(),
        "device": attr.string(),
        "file_names": attr.string_dict(doc = 'Patterns such as "*.exe", by Bazel\'s category of artifact.'),
        "headers": attr.string_list(doc = "The folders of the system's headers."),
        "libraries": attr.string_list(),
        "link_flags": attr.string_list(),
        "supports": attr.string_list(doc = 'Features such as "supports_pic".'),
        "tools": attr.string_dict(),
    },
    provides = [CcToolchainConfigInfo],
)
