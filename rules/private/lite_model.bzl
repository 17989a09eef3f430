"""lite_model. docs/exporting.md is its manual."""

def _lite_model_impl(ctx):
    output = ctx.actions.declare_file(ctx.label.name + ".ptl")
    ctx.actions.run(
        executable = ctx.file._python,
        # -I keeps the user's own Python packages out, and -B writes nothing into the environment.
        arguments = ["-I", "-B", ctx.file._script.path, ctx.file.model.path, output.path],
        inputs = [ctx.file._script, ctx.file.model],
        outputs = [output],
        mnemonic = "WhittleLiteModel",
        progress_message = "Converting %s with PyTorch" % ctx.file.model.short_path,
        # Python finds PyTorch in an environment on this machine, which is not among the inputs.
        execution_requirements = {"no-remote-exec": "1"},
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

lite_model = rule(
    implementation = _lite_model_impl,
    doc = "Converts a full TorchScript file to NAME.ptl. The first build of one installs PyTorch.",
    attrs = {
        "model": attr.label(allow_single_file = True, mandatory = True, doc = "A file written by torch.jit.save."),
        "_python": attr.label(allow_single_file = True, cfg = "exec", default = Label("@whittle_torch//:bin/python")),
        "_script": attr.label(allow_single_file = True, default = Label("//compiler/convert:to_lite.py")),
    },
)
