"""A pruned runtime as a shared library: for the C API, and for Java. Their targets are manual."""

load("//tools/build:cc.bzl", "device_binary")

_MACOS = Label("@platforms//os:macos")
_WINDOWS = Label("@platforms//os:windows")

def _manual(kwargs):
    # In some compilation modes they would have the operators compiled again, as position-independent code.
    return kwargs | {"tags": kwargs.get("tags", []) + ["manual"]}

def _elf_flags(name, script):
    return ["-Wl,--version-script=$(execpath %s)" % script, "-Wl,-soname,lib%s.so" % name.split("/")[-1]]

# Android 15 and later may have pages of 16 KB.
_PAGES = select({Label("@platforms//os:android"): ["-Wl,-z,max-page-size=16384"], "//conditions:default": []})

def c_library(name, runtime, function, **kwargs):
    """Exports the C API, and nothing else.

    Args:
      name: The target's name.
      runtime: The pruned runtime.
      function: The identifier in its C function's name.
      **kwargs: Common attributes.
    """
    script = Label("//runtime:c_api.lds")

    # Windows takes no patterns, so each function of the header is listed.
    native.genrule(
        name = name + "_exports",
        srcs = [Label("//runtime:whittle_c.h")],
        outs = [name + ".def"],
        cmd = "(echo EXPORTS; echo whittle_runtime_%s; grep -v 'allocate(' $< | sed -nE 's/^[a-zA-Z].* (whittle_[a-z_]+)[(].*/\\1/p') >$@" % function,
        **(_manual(kwargs) | {"visibility": ["//visibility:private"]})
    )

    # Each of these brings in its whole object file.
    roots = ["whittle_model_load", "whittle_threads_new", "whittle_runtime_" + function]
    device_binary(
        name = name,
        linkshared = True,
        additional_linker_inputs = select({_WINDOWS: [name + ".def"], "//conditions:default": [script]}),
        linkopts = _PAGES + select({
            _MACOS: ["-Wl,-u,_" + root for root in roots] + ["-Wl,-exported_symbol,_whittle_*"],
            _WINDOWS: ["$(execpath %s.def)" % name],
            "//conditions:default": ["-Wl,-u," + root for root in roots] + _elf_flags(name, script),
        }),
        deps = [runtime, Label("//runtime:threads")],
        **_manual(kwargs)
    )

def java_binding(name, function, **kwargs):
    """Defines NAME_jni, the native library, and NAME_java and NAME_android, the sources of the Java API.

    Args:
      name: The pruned runtime's name.
      function: The identifier in its C function's name.
      **kwargs: Common attributes.
    """
    script = Label("//bindings:java/exports.lds")
    device_binary(
        name = name + "_jni",
        srcs = [Label("//bindings:java/binding.cc")],
        linkshared = True,
        additional_linker_inputs = [script],
        linkopts = _PAGES + select({
            _MACOS: ["-Wl,-exported_symbol,_Java_*"],
            "//conditions:default": _elf_flags(name + "_jni", script),
        }),
        local_defines = ["WHITTLE_JNI_RUNTIME=whittle_runtime_" + function],
        # Android's toolchain has jni.h.
        deps = [name, Label("//runtime:threads")] + select({
            Label("@platforms//os:android"): [],
            "//conditions:default": [Label("@whittle_jdk//:jni")],
        }),
        **_manual(kwargs)
    )
    library = name + "_java_sources/dev/whittle/Library.java"
    native.genrule(
        name = name + "_java_library_name",
        srcs = [Label("//bindings:java/Library.java.in")],
        outs = [library],
        cmd = "sed 's|@NAME@|%s|' $< >$@" % name.split("/")[-1],
        **(_manual(kwargs) | {"visibility": ["//visibility:private"]})
    )
    native.filegroup(name = name + "_java", srcs = [library, Label("//bindings:java")], **_manual(kwargs))
    native.filegroup(name = name + "_android", srcs = [name + "_java", Label("//bindings:android")], **_manual(kwargs))
