"""Runs a recipe's Python on the newest PyTorch, with its pretrained model at hand."""

load("//tools/build:python.bzl", "python_test")

_PYTHON = "@whittle_torch_latest//:bin/python"

def export(name, pretrained, outs, data = []):
    """Runs `export.py MODEL_FOLDER OUTPUT_FOLDER`.

    Args:
      name: The target's name.
      pretrained: A repository of pretrained.bzl.
      outs: The files that the script writes.
      data: Other files that it reads.
    """
    config = pretrained + "//:config.json"
    native.genrule(
        name = name,
        srcs = ["export.py", config, pretrained + "//:files"] + data,
        outs = outs,
        cmd = "$$(readlink -f $(execpath %s)) -B $(execpath export.py) $$(dirname $(execpath %s)) $(RULEDIR)" % (_PYTHON, config),
        tags = ["manual"],
        tools = [_PYTHON],
    )

def recipe_test(name, pretrained, data):
    """Runs NAME.py, which finds the model's config.json in $PRETRAINED_CONFIG.

    Args:
      name: The target's name.
      pretrained: A repository of pretrained.bzl.
      data: The program and the files that it runs on.
    """
    config = pretrained + "//:config.json"
    python_test(
        name = name,
        srcs = [name + ".py"],
        data = ["export.py", config, pretrained + "//:files"] + data,
        env = {"PRETRAINED_CONFIG": "$(rootpath %s)" % config},
        python = _PYTHON,
        tags = ["manual"],
        visibility = ["//examples:__pkg__"],
    )
