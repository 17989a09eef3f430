"""pruned_runtime: models -> YAML -> operator table -> library. docs/rules.md is its manual."""

load("//tools/build:cc.bzl", "GC_SECTIONS", "device_binary", "device_library")
load("//tools/build:error_text.bzl", "without_error_text")
load(":cpu_features.bzl", "DEFAULT_CPU_FEATURES", "cpu_features_text")
load(":scripts.bzl", "identifier_of")
load(":selected_ops.bzl", "runner_test", _selected_ops = "selected_ops")
load(":shared_libraries.bzl", "c_library", "java_binding")
load(":size.bzl", "size_report")
load(":size_aspect.bzl", "runtime_manifest")

def _libraries(name, labels, error_text, **kwargs):
    if error_text:
        return labels
    without_error_text(name = name, deps = labels, **kwargs)
    return [name]

def pruned_runtime(
        name,
        models = [],
        dtypes = "safe",
        input_dims = "",
        input_types = "",
        input_files = [],
        selected_ops = [],
        extra_ops = [],
        build_features = [],
        custom_ops = [],
        error_text = True,
        cpu_features = DEFAULT_CPU_FEATURES,
        **kwargs):
    """A cc_library with just what the models need, and the header NAME.h.

    It also defines NAME_ops (the YAML), NAME_runner, NAME_shared, NAME_size, the Java binding (NAME_jni, NAME_java and
    NAME_android) and, if there are models, NAME_test.

    Args:
      name: The library's name.
      models: Lite interpreter files, or optimized_model targets.
      dtypes: "safe", "traced" or "all".
      input_dims: The shapes of made-up inputs, such as "1,3,224,224;4".
      input_types: Their dtypes, such as "float32;int64". The default is float32.
      input_files: Real inputs instead: .npy or .npz files with the inputs of `forward`.
      selected_ops: YAML files or operator lists to add.
      extra_ops: Operators to add, at every dtype.
      build_features: File forms to read, beyond those of the models, such as "deflate".
      custom_ops: The custom_op_library targets with the models' own operators.
      error_text: If it is False, errors are short tokens, which `whittle explain` turns back into text.
      cpu_features: The instruction sets to link kernels for, such as "avx512" and "dotprod", or "all".
      **kwargs: Common attributes, such as visibility and tags, for all the targets.
    """
    private = kwargs | {"visibility": ["//visibility:private"]}
    traced = {"custom_ops": custom_ops, "input_dims": input_dims, "input_files": input_files, "input_types": input_types, "models": models}
    function = identifier_of(name)
    generator = Label("//rules/tools:generate_table")

    _selected_ops(
        name = name + "_ops",
        dtypes = dtypes,
        selected_ops = selected_ops,
        extra_ops = extra_ops,
        build_features = build_features,
        **(traced | kwargs)
    )
    native.genrule(
        name = name + "_table",
        srcs = [name + "_ops"] + custom_ops,
        outs = [name + "_table.cc", name + ".h", name + "_table.json", name + "_main.cc"],
        cmd = "$(execpath %s) %s %s $(OUTS) $(SRCS)" % (generator, function, cpu_features_text(cpu_features)),
        tools = [generator],
        **private
    )
    runtime_manifest(name = name + "_manifest", manifest = name + "_table.json", models = models, **private)
    device_library(
        name = name,
        srcs = [name + "_table.cc"],
        hdrs = [name + ".h"],
        deps = [name + "_manifest"] + _libraries(name + "_no_text", [Label("//runtime")] + custom_ops, error_text, **private),
        linkopts = GC_SECTIONS,
        **kwargs
    )
    c_library(name + "_shared", name, function, **kwargs)
    java_binding(name, function, **kwargs)
    device_binary(
        name = name + "_runner",
        srcs = [name + "_main.cc"],
        deps = [name] + _libraries(name + "_runner_no_text", [Label("//runtime/runner")], error_text, **private),
        **kwargs
    )
    size_report(name = name + "_size", binary = name + "_runner", base = Label("//catalog:full_runner"), **kwargs)
    if models:
        runner_test(name = name + "_test", runner = name + "_runner", yaml = name + "_ops", cpu_features = cpu_features_text(cpu_features), **(traced | kwargs))
