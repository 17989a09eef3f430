"""C++ rules with Whittle's flags. They are on the targets because .bazelrc does not reach users."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COMMON_COPTS = ["-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers"]

# tools/setup/clang.sh looks for the macro.
_HOST_COPTS = _COMMON_COPTS + ["-DWHITTLE_HOST_TOOL"]

DEVICE_COPTS = _COMMON_COPTS + [
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-asynchronous-unwind-tables",
    "-fno-unwind-tables",
    "-fno-math-errno",
    "-ffunction-sections",
    "-fdata-sections",
    "-fvisibility=hidden",
    "-fomit-frame-pointer",
    "-fwrapv",  # Integers wrap in PyTorch, and sizes from a damaged file must not be undefined behaviour.
]

FAST_COPTS = ["-O2", "-ftree-vectorize"]

_SMALL = select({Label("//tools/build:clang"): ["-Oz"], "//conditions:default": ["-Os"]})

# For a source with .incbin, which link-time optimisation would assemble where the file is not at hand. Clang refuses
# the other three without -flto.
NO_LTO = ["-fno-lto"] + select({
    Label("//tools/build:clang"): ["-fno-sanitize=cfi", "-fno-virtual-function-elimination", "-fno-whole-program-vtables"],
    "//conditions:default": [],
})

GC_SECTIONS = select({
    Label("@platforms//os:macos"): ["-Wl,-dead_strip"],
    "//conditions:default": ["-Wl,--gc-sections"],
})

def device_library(name, hot = False, copts = [], **kwargs):
    """A library that ships on devices: small in every compilation mode, and free of libstdc++.

    Args:
      name: The target's name.
      hot: Optimise for speed, not for size.
      copts: More compiler flags.
      **kwargs: As for cc_library.
    """
    cc_library(name = name, copts = DEVICE_COPTS + (FAST_COPTS if hot else _SMALL) + copts, linkstatic = True, **kwargs)

def device_binary(name, linkopts = [], **kwargs):
    """A program of device libraries, linked as an app would link them."""
    cc_binary(name = name, copts = DEVICE_COPTS + _SMALL, linkopts = GC_SECTIONS + linkopts, linkstatic = True, **kwargs)

def host_plugin(name, copts = [], **kwargs):
    """Hot device code as a shared library, for the host tools to load."""
    cc_binary(name = name, copts = DEVICE_COPTS + FAST_COPTS + copts, linkshared = True, linkstatic = True, **kwargs)

def host_library(name, hot = False, copts = [], **kwargs):
    """A library of the tools that run on the build machine.

    Args:
      name: The target's name.
      hot: Optimise in every compilation mode. Otherwise it builds fast and runs slower.
      copts: More compiler flags.
      **kwargs: As for cc_library.
    """
    cc_library(name = name, copts = _HOST_COPTS + (["-O2"] if hot else []) + copts, linkstatic = True, **kwargs)

def host_binary(name, copts = [], **kwargs):
    cc_binary(name = name, copts = _HOST_COPTS + copts, **kwargs)

def rule_tool(name, srcs = [], deps = []):
    """A program that the rules run, and the library NAME_main with its function of util/rule_tools.h.

    Args:
      name: The program's name. The function's is the same in CamelCase.
      srcs: The sources that define the function.
      deps: The libraries that they use.
    """
    host_library(name = name + "_main", srcs = srcs, deps = deps + [Label("//util:rule_tools")], visibility = ["//cli:__pkg__"])
    host_binary(
        name = name,
        srcs = [Label("//util:rule_tool_main.cc")],
        local_defines = ["WHITTLE_RULE_TOOL=" + name.title().replace("_", "")],
        deps = [name + "_main"],
        visibility = ["//visibility:public"],
    )

def host_test(name, size = "small", copts = [], deps = [], **kwargs):
    cc_test(
        name = name,
        size = size,
        copts = _HOST_COPTS + copts,
        linkstatic = True,
        deps = deps + [Label("@whittle_host//:gtest_main")],
        **kwargs
    )
