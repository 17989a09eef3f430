"""The attributes by which the model rules are given inputs, and the flags that they become."""

ExampleInputsInfo = provider(
    doc = "The inputs that a rule ran its model on, for the rules after it.",
    fields = {"bundle": "A file that holds them, and does not ship."},
)

INPUT_ATTRS = {
    "input_dims": attr.string(doc = 'The shapes of made-up inputs for `forward`, such as "1,3,224,224;4".'),
    "input_files": attr.label_list(allow_files = [".npy", ".npz"], doc = "Real inputs for `forward`, in order."),
    "input_types": attr.string(doc = 'Their dtypes, such as "float32;int64". The default is float32.'),
}

def given_inputs(ctx, path_of = lambda file: file.path):
    """The inputs that a rule with INPUT_ATTRS was given.

    Args:
      ctx: The rule's context.
      path_of: Gives the path by which the tool will find a File.

    Returns:
      A struct of the tool's `flags` and the `files` that they name.
    """
    flags = ["--input_files=" + path_of(file) for file in ctx.files.input_files]
    if ctx.attr.input_dims:
        flags.append("--input_dims=" + ctx.attr.input_dims)
    if ctx.attr.input_types:
        flags.append("--input_types=" + ctx.attr.input_types)
    return struct(flags = flags, files = ctx.files.input_files)
