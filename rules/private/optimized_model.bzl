"""optimized_model. docs/optimizer.md is its manual."""

load("//compiler/passes:passes.bzl", "PASSES")
load(":custom_ops.bzl", "CUSTOM_OPS_ATTRS", "custom_ops_flags")
load(":example_inputs.bzl", "ExampleInputsInfo", "INPUT_ATTRS", "given_inputs")
load(":model_files.bzl", "MODEL_FILE_ATTRS", "other_model_files")

def _optimized_model_impl(ctx):
    if not ctx.attr.model and not ctx.attr.methods:
        fail("give `model`, `methods` or both")
    output = ctx.actions.declare_file(ctx.label.name + (".wtl" if ctx.attr.format == "compact" else ".ptl"))
    bundle = ctx.actions.declare_file(ctx.label.name + ".example_inputs")
    given = given_inputs(ctx)
    others = other_model_files(ctx)
    args = ctx.actions.args()
    handed_on = [ctx.attr.model[ExampleInputsInfo].bundle] if ctx.attr.model and ExampleInputsInfo in ctx.attr.model and not given.flags else []
    args.add_all(handed_on, format_each = "--bundle=%s")
    args.add_all(ctx.files.model, format_each = "--model=%s")
    for target, method in ctx.attr.methods.items():
        args.add_all(target.files, format_each = "--method=" + method.replace("%", "%%") + "=%s")
    args.add(output, format = "--output=%s")
    args.add(bundle, format = "--output_bundle=%s")
    args.add_all(given.flags + others.flags + custom_ops_flags(ctx))
    args.add_all(["--%s=false" % name for name in PASSES if not getattr(ctx.attr, name)])
    args.add_all(["--" + name for name in ("checksum", "portable", "replay", "strict") if getattr(ctx.attr, name)])
    args.add_all(["--%s=%s" % (name, getattr(ctx.attr, name)) for name in ("activations", "format", "input_ranks", "max_size", "tolerance", "weights") if getattr(ctx.attr, name)])
    args.add_all(ctx.files.calibration, format_each = "--calibration=%s")
    ctx.actions.run(
        executable = ctx.executable._optimizer,
        arguments = [args],
        inputs = ctx.files.model + ctx.files.methods + given.files + others.files + handed_on + ctx.files.custom_ops + ctx.files.calibration,
        outputs = [output, bundle],
        mnemonic = "WhittleOptimize",
        progress_message = "Optimising and verifying %s" % (ctx.files.model + ctx.files.methods)[0].short_path,
    )
    return [
        DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output])),
        ExampleInputsInfo(bundle = bundle),
    ]

optimized_model = rule(
    implementation = _optimized_model_impl,
    doc = "Optimises a model and verifies the result. Its one output is NAME.ptl or NAME.wtl, without bundled inputs.",
    attrs = INPUT_ATTRS | MODEL_FILE_ATTRS | CUSTOM_OPS_ATTRS | {name: attr.bool(default = True, doc = summary + ".") for name, summary in PASSES.items()} | {
        "activations": attr.string(values = ["", "int8"], doc = "Round the inputs of layers, as they run or by the calibration inputs."),
        "calibration": attr.label_list(allow_files = [".npy", ".npz"], doc = "Real inputs for many calls of `forward`."),
        "checksum": attr.bool(doc = "Give a compact file a checksum, which each load checks."),
        "format": attr.string(default = "ptl", values = ["ptl", "compact"], doc = "A compact file needs less of the runtime."),
        "input_ranks": attr.string(doc = 'The ranks of the inputs of `forward`, such as "4;2". The result refuses others.'),
        "max_size": attr.string(doc = 'With `weights = "auto"`: the least error in a file of at most this size, such as "12MB".'),
        "methods": attr.label_keyed_string_dict(allow_files = True, doc = "torch.export archives to join, each with the name of its method."),
        "model": attr.label(allow_single_file = True, doc = "A model file of any format that Whittle reads."),
        "portable": attr.bool(doc = "Use only PyTorch's operators, so that PyTorch can run the result."),
        "replay": attr.bool(doc = "Let a compact file's runs be replayed, as those of a .ptl file are."),
        "strict": attr.bool(doc = "Fail if a batch norm is left, unless it reaches a step such as floor."),
        "tolerance": attr.string(doc = 'The largest error allowed, as a share of an output\'s largest magnitude, such as "1e-4".'),
        "weights": attr.string(values = ["", "float16", "bfloat16", "int8", "int4", "auto"], doc = "Keep weights narrow, in the file and in memory."),
        "_optimizer": attr.label(default = Label("//rules/tools:optimizer"), executable = True, cfg = "exec"),
    },
)
