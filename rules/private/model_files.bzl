"""The attributes for the files that go with a model's own, and the flags that they become."""

MODEL_FILE_ATTRS = {
    "expected_outputs": attr.label_list(allow_files = [".npy", ".npz"], doc = "The outputs that the model must give for its inputs, in order."),
    "external_data": attr.label_list(allow_files = True, doc = "The files that hold an ONNX model's weights, in its folder or below."),
    "init_net": attr.label(allow_single_file = True, doc = "The init net, if `model` is a Caffe2 predict net."),
}

def other_model_files(ctx, path_of = lambda file: file.path):
    """The files that a rule with MODEL_FILE_ATTRS was given.

    Args:
      ctx: The rule's context.
      path_of: Gives the path by which the tool will find a File.

    Returns:
      A struct of the tool's `flags` and the `files` that it reads.
    """

    # An ONNX model names these files itself, by their paths from its folder.
    for file in ctx.files.external_data:
        if not any([model.dirname in ("", ".") or file.path.startswith(model.dirname + "/") for model in ctx.files.model]):
            fail("external_data: %s is not in the model's folder; a source file and a generated one never share a folder" % file.path)
    flags = ["--init_net=" + path_of(file) for file in ctx.files.init_net]
    flags += ["--expected_outputs=" + path_of(file) for file in ctx.files.expected_outputs]
    return struct(flags = flags, files = ctx.files.init_net + ctx.files.external_data + ctx.files.expected_outputs)
