"""Runs a recipe's Python on the newest PyTorch, with its pretrained model at hand."""

load("//tools/build:python.bzl", "python_test")

_PYTHON = "@whittle_torch_latest//:bin/python"

def export(name, pretrained, outs, example = None):
    """Runs `export.py MODEL_FOLDER OUTPUT_FOLDER [EXAMPLE]`.

    Args:
      name: The target's name.
      pretrained: A repository of pretrained.bzl.
      outs: The files that the script writes.
      example: A file with an example input, if the script takes one.
    """
    config = pretrained + "//:config.json"
    native.genrule(
        name = name,
        srcs = ["export.py", config, pretrained + "//:files"] + ([example] if example else []),
        outs = outs,
        cmd = "$$(readlink -f $(execpath %s)) -B $(execpath export.py) $$(dirname $(execpath %s)) $(RULEDIR)" % (_PYTHON, config) +
              (" $(execpath %s)" % example if example else ""),
        tags = ["manual"],
        tools = [_PYTHON],
        visibility = ["//benchmarks:__subpackages__"],
    )

def recipe_test(name, pretrained, data, env = {}):
    """Runs NAME.py, which finds the model's config.json in $PRETRAINED_CONFIG.

    Args:
      name: The target's name.
      pretrained: A repository of pretrained.bzl.
      data: The program and the files that it runs on.
      env: More variables.
    """
    config = pretrained + "//:config.json"
    python_test(
        name = name,
        srcs = [name + ".py"],
        data = ["export.py", config, pretrained + "//:files"] + data,
        env = {"PRETRAINED_CONFIG": "$(rootpath %s)" % config} | env,
        python = _PYTHON,
        tags = ["manual"],
        visibility = ["//examples:__pkg__"],
    )
