"""lite_model. docs/exporting.md is its manual."""

load(":custom_ops.bzl", "CUSTOM_OPS_ATTRS", "custom_ops_flags")

def _lite_model_impl(ctx):
    output = ctx.actions.declare_file(ctx.label.name + ".ptl")
    ctx.actions.run(
        executable = ctx.executable._converter,
        arguments = ["--model=" + ctx.file.model.path, "--output=" + output.path] + custom_ops_flags(ctx),
        inputs = [ctx.file.model] + ctx.files.custom_ops,
        outputs = [output],
        mnemonic = "WhittleLiteModel",
        progress_message = "Converting %s" % ctx.file.model.short_path,
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

lite_model = rule(
    implementation = _lite_model_impl,
    doc = "Converts a full TorchScript file to NAME.ptl, without optimising it.",
    attrs = CUSTOM_OPS_ATTRS | {
        "model": attr.label(allow_single_file = True, mandatory = True, doc = "A file written by torch.jit.save."),
        "_converter": attr.label(default = Label("//rules/tools:converter"), executable = True, cfg = "exec"),
    },
)
