"""Runs the tracer as a build action, and tests a runner against the full runtime."""

load(":custom_ops.bzl", "CUSTOM_OPS_ATTRS", "custom_ops_flags")
load(":example_inputs.bzl", "ExampleInputsInfo", "INPUT_ATTRS", "given_inputs")
load(":scripts.bzl", "check_test")

_MODEL_ATTRS = INPUT_ATTRS | CUSTOM_OPS_ATTRS | {
    "models": attr.label_list(allow_files = True, doc = "Lite interpreter files, or optimized_model targets."),
}

def _models_and_inputs(ctx, path_of):
    """Returns the flags that name the models, their inputs and their custom operators, and the files."""
    given = given_inputs(ctx, path_of)
    flags, files = given.flags + custom_ops_flags(ctx, path_of), given.files + ctx.files.custom_ops
    for target in ctx.attr.models:
        bundle = target[ExampleInputsInfo].bundle if ExampleInputsInfo in target else None
        for model in target.files.to_list():
            if "," in model.path:
                fail("%s has a comma in its path, which separates the tracer's models; rename it" % model.short_path)
            flags += ["--model_input_path=" + path_of(model), "--bundle=" + (path_of(bundle) if bundle else "-")]
            files += [model, bundle] if bundle else [model]
    return flags, files

def _selected_ops_impl(ctx):
    yaml = ctx.actions.declare_file(ctx.label.name + ".yaml")
    flags, files = _models_and_inputs(ctx, lambda file: file.path)
    args = ctx.actions.args()
    args.add_all(flags)
    args.add(yaml, format = "--build_yaml_path=%s")
    args.add(ctx.attr.dtypes, format = "--dtypes=%s")
    args.add_all(ctx.files.selected_ops, format_each = "--selected_ops=%s")
    args.add_all(ctx.attr.extra_ops, format_each = "--extra_ops=%s")
    args.add_all(ctx.attr.build_features, format_each = "--build_features=%s")
    ctx.actions.run(
        executable = ctx.executable._tracer,
        arguments = [args],
        inputs = files + ctx.files.selected_ops,
        outputs = [yaml],
        mnemonic = "WhittleTrace",
        progress_message = "Tracing the models of %{label}",
    )
    return [DefaultInfo(files = depset([yaml]))]

selected_ops = rule(
    implementation = _selected_ops_impl,
    doc = "Traces models and writes NAME.yaml, in the format of PyTorch's model_tracer.",
    attrs = _MODEL_ATTRS | {
        "build_features": attr.string_list(doc = "File forms to read, beyond those of the models."),
        "dtypes": attr.string(default = "safe", values = ["safe", "traced", "all"]),
        "extra_ops": attr.string_list(doc = "Operators to add, at every dtype."),
        "selected_ops": attr.label_list(allow_files = True, doc = "YAML files or operator lists to add."),
        "_tracer": attr.label(default = "//rules/tools:model_tracer", executable = True, cfg = "exec"),
    },
)

def _runner_test_impl(ctx):
    flags, files = _models_and_inputs(ctx, lambda file: file.short_path)
    flags.append("--cpu_features=" + ctx.attr.cpu_features)
    if any([flag.startswith(("-m", "-ffast", "-ffp")) for flag in ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts]):
        flags.append("--other_instructions")
    return check_test(ctx, flags + ["--selected_ops=" + ctx.file.yaml.short_path], files + [ctx.file.yaml])

runner_test = rule(
    implementation = _runner_test_impl,
    test = True,
    fragments = ["cpp"],
    attrs = _MODEL_ATTRS | {
        "cpu_features": attr.string(mandatory = True),
        "runner": attr.label(executable = True, cfg = "target", mandatory = True),
        "yaml": attr.label(allow_single_file = True, mandatory = True),
        # The tracer's libraries are built for this configuration already.
        "_check": attr.label(default = "//rules/tools:check_runner", executable = True, cfg = "exec"),
    },
)
