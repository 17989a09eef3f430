"""custom_op_library, and the `custom_ops` attribute. docs/custom-operators.md is their manual.

The sources are built twice: as a library for the device, and as a shared library that the host
tools load in order to run the operators.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load("//tools/build:cc.bzl", "device_library", "host_plugin")

_CustomOpsInfo = provider(doc = "Marks a custom_op_library. Its one file is the shared library.", fields = [])

CUSTOM_OPS_ATTRS = {
    "custom_ops": attr.label_list(providers = [_CustomOpsInfo], doc = "custom_op_library targets."),
}

def custom_ops_flags(ctx, path_of = lambda file: file.path):
    """The flags for a host tool, which needs ctx.files.custom_ops among its inputs."""
    return ["--custom_ops=" + path_of(file) for file in ctx.files.custom_ops]

def _custom_ops_impl(ctx):
    return [DefaultInfo(files = depset(ctx.files.plugin)), ctx.attr.deps[0][CcInfo], _CustomOpsInfo()]

_custom_ops = rule(
    implementation = _custom_ops_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo], doc = "The one device library, where the size aspect looks."),
        "plugin": attr.label(allow_single_file = True, cfg = "exec"),
    },
    provides = [CcInfo],
)

def custom_op_library(name, srcs, deps = [], copts = [], **kwargs):
    """Operators of your own, for the `custom_ops` of the other rules.

    Args:
      name: The target's name. Building it gives the shared library for `whittle --custom_ops`.
      srcs: C++ sources that include "runtime/custom_op.h", and their headers.
      deps: The cc_library targets that they use. They are built for the host too.
      copts: More compiler flags.
      **kwargs: Common attributes, such as visibility and tags.
    """
    private = kwargs | {"visibility": ["//visibility:private"]}
    device_library(
        name = name + "_device",
        srcs = srcs,
        copts = copts,
        hot = True,
        deps = deps + [Label("//runtime:custom_op"), Label("//runtime/custom:run")],
        **private
    )
    host_plugin(
        name = name + ".so",
        srcs = srcs,
        copts = copts + ["-DWHITTLE_CUSTOM_OP_PLUGIN"],
        deps = deps + [Label("//runtime:custom_op"), Label("//runtime/custom:plugin")],
        # It is only ever needed for the host.
        **(private | {"tags": kwargs.get("tags", []) + ["manual"]})
    )
    _custom_ops(name = name, deps = [name + "_device"], plugin = name + ".so", **kwargs)
