"""aot_model: a model becomes a function. docs/compiler.md is its manual."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load("//tools/build:cc.bzl", "GC_SECTIONS", "NO_LTO", "device_binary", "device_library")
load(":cpu_features.bzl", "DEFAULT_CPU_FEATURES", "cpu_features_text")
load(":custom_ops.bzl", "CUSTOM_OPS_ATTRS", "custom_ops_flags")
load(":example_inputs.bzl", "ExampleInputsInfo", "INPUT_ATTRS", "given_inputs")
load(":model_files.bzl", "MODEL_FILE_ATTRS", "other_model_files")
load(":optimized_model.bzl", "optimized_model")
load(":pruned_runtime.bzl", "pruned_runtime")
load(":scripts.bzl", "check_test", "identifier_of")
load(":size.bzl", "side_by_side", "size_report")
load(":size_aspect.bzl", "runtime_manifest")

_MODEL_ATTRS = INPUT_ATTRS | MODEL_FILE_ATTRS | CUSTOM_OPS_ATTRS | {
    "method": attr.string(),
    "model": attr.label(allow_single_file = True, mandatory = True),
    "optimize_for": attr.string(values = ["speed", "memory"]),
}

def _model_and_inputs(ctx, path_of):
    """Returns the flags that name the model and its inputs, and the files."""
    given = given_inputs(ctx, path_of)
    others = other_model_files(ctx, path_of)
    flags = ["--model=" + path_of(ctx.file.model), "--method_name=" + ctx.attr.method, "--optimize_for=" + ctx.attr.optimize_for]
    flags += given.flags + others.flags + custom_ops_flags(ctx, path_of)
    files = [ctx.file.model] + given.files + others.files + ctx.files.custom_ops
    if ExampleInputsInfo in ctx.attr.model and not given.flags:
        files.append(ctx.attr.model[ExampleInputsInfo].bundle)
        flags.append("--bundle=" + path_of(files[-1]))
    return flags, files

def _compile_impl(ctx):
    flags, files = _model_and_inputs(ctx, lambda file: file.path)
    embedded = ctx.outputs.runner != None
    args = ctx.actions.args()
    args.add_all(flags)
    args.add(ctx.attr.model_name, format = "--model_name=%s")
    args.add(ctx.attr.version, format = "--model_version=%s")
    args.add(ctx.attr.cpu_features, format = "--cpu_features=%s")
    args.add(ctx.attr.max_threads, format = "--max_threads=%s")
    args.add(ctx.attr.prefix, format = "--prefix=%s")
    args.add(ctx.outputs.source, format = "--output_source=%s")
    args.add_all(["--output_llvm", "", "--output_model", "" if embedded else ctx.outputs.weights.path])
    if embedded:
        args.add("--embed_weights")
        args.add(ctx.outputs.runner, format = "--output_runner=%s")
    ctx.actions.run(
        executable = ctx.executable._compiler,
        arguments = [args],
        inputs = files,
        outputs = [file for file in (ctx.outputs.source, ctx.outputs.header, ctx.outputs.weights, ctx.outputs.runner) if file],
        mnemonic = "WhittleCompile",
        progress_message = "Compiling %s ahead of time" % ctx.file.model.short_path,
    )

    # The assembler looks for the weights on the include path.
    return [CcInfo(compilation_context = cc_common.create_compilation_context(includes = depset([ctx.outputs.weights.dirname])))]

_compile = rule(
    implementation = _compile_impl,
    attrs = _MODEL_ATTRS | {
        "cpu_features": attr.string(),
        "header": attr.output(),
        "max_threads": attr.int(),
        "model_name": attr.string(),
        "prefix": attr.string(),
        "runner": attr.output(doc = "Only a model with embedded weights has one."),
        "source": attr.output(),
        "version": attr.string(),
        "weights": attr.output(),
        "_compiler": attr.label(default = Label("//rules/tools:aot_model_compiler"), executable = True, cfg = "exec"),
    },
)

def _compiled_test_impl(ctx):
    flags, files = _model_and_inputs(ctx, lambda file: file.short_path)
    return check_test(ctx, flags, files)

_compiled_test = rule(
    implementation = _compiled_test_impl,
    test = True,
    attrs = _MODEL_ATTRS | {
        "runner": attr.label(executable = True, cfg = "target", mandatory = True),
        "_check": attr.label(default = Label("//rules/tools:check_compiled"), executable = True, cfg = "exec"),
    },
)

def _library(name, settings, embedded, **kwargs):
    _compile(
        name = name + "_compile",
        source = name + ".cc",
        header = name + ".h",
        weights = name + (".cc.bin" if embedded else ".compiled.bin"),
        runner = name + "_main.cc" if embedded else None,
        **(settings | kwargs)
    )
    embedding = {
        "additional_compiler_inputs": [name + ".cc.bin"],
        "copts": NO_LTO,
        "features": kwargs.get("features", []) + ["-thin_lto"],
        "implementation_deps": [name + "_compile"],
        "local_defines": ["WHITTLE_WEIGHTS_ON_INCLUDE_PATH"],
    }
    shipped = []
    if not embedded:
        shipped = [name + "_weights_manifest"]
        runtime_manifest(name = shipped[0], models = [name + ".compiled.bin"], **(kwargs | {"visibility": ["//visibility:private"]}))
    device_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        hot = True,
        linkopts = GC_SECTIONS,
        deps = [Label("//runtime/aot")] + settings["custom_ops"] + shipped,
        **(kwargs | (embedding if embedded else {}))
    )

def aot_model(
        name,
        model,
        input_dims = "",
        input_types = "",
        input_files = [],
        method = "forward",
        version = "v1",
        embed_weights = True,
        custom_ops = [],
        init_net = None,
        external_data = [],
        expected_outputs = [],
        cpu_features = DEFAULT_CPU_FEATURES,
        max_threads = 1,
        optimize_for = "speed",
        **kwargs):
    """A cc_library with the model as one function, for fixed input shapes, and the header NAME.h.

    It also defines NAME_runner, NAME_test and NAME_size.

    Args:
      name: The library's name.
      model: A model file of any format that Whittle reads, or an optimized_model.
      input_dims: The inputs' shapes, such as "1,3,224,224;4". The default is those of the model's own inputs.
      input_types: Their dtypes, such as "float32;int64". The default is float32.
      input_files: Real inputs instead: .npy or .npz files with the inputs of `forward`.
      method: The method to compile.
      version: For the model's id.
      embed_weights: If False, the function takes them from the file NAME.compiled.bin.
      custom_ops: The custom_op_library targets with the model's own operators.
      init_net: The init net, if `model` is a Caffe2 predict net.
      external_data: The files that hold an ONNX model's weights, in its folder or below.
      expected_outputs: .npy or .npz files with the outputs that the model must give for its inputs.
      cpu_features: The instruction sets to link kernels for, such as "avx512" and "dotprod", or "all".
      max_threads: Above 1, the function also takes a pool of up to so many threads.
      optimize_for: With "memory", the arena and the weights are as small as can be, for a microcontroller.
      **kwargs: Common attributes, such as visibility and tags, for all the targets.
    """
    inputs = {"custom_ops": custom_ops, "input_dims": input_dims, "input_files": input_files, "input_types": input_types, "model": model}
    inputs |= {"external_data": external_data, "init_net": init_net}
    settings = inputs | {"expected_outputs": expected_outputs, "method": method, "model_name": name, "prefix": identifier_of(name), "version": version}
    settings |= {"cpu_features": cpu_features_text(cpu_features), "max_threads": max_threads, "optimize_for": optimize_for}
    hidden = kwargs | {"tags": kwargs.get("tags", []) + ["manual"], "visibility": ["//visibility:private"]}
    _library(name, settings, embed_weights, **kwargs)
    embedded = name if embed_weights else name + "_embedded"
    if not embed_weights:
        _library(embedded, settings, True, **hidden)
    device_binary(name = name + "_runner", srcs = [embedded + "_main.cc"], deps = [embedded, Label("//runtime/runner")], **kwargs)
    _compiled_test(name = name + "_test", runner = name + "_runner", method = method, optimize_for = optimize_for, **(inputs | kwargs))

    optimized_model(name = name + "_optimized", **(inputs | hidden))
    pruned_runtime(name = name + "_pruned", models = [name + "_optimized"], custom_ops = custom_ops, cpu_features = cpu_features, **hidden)
    size_report(name = name + "_compiled_size", binary = name + "_runner", **hidden)
    side_by_side(name = name + "_size", pruned = name + "_pruned_size", compiled = name + "_compiled_size", **kwargs)
