"""Runs pytest and Python scripts with the interpreter of a conda environment."""

def _launcher_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name)
    words = [ctx.expand_location(word, ctx.attr.data) for word in ctx.attr.command]
    lines = [
        "#!/usr/bin/env bash",
        "export PYTHONPATH=$PWD PYTHONDONTWRITEBYTECODE=1 PYTHONNOUSERSITE=1",
        'exec "$(readlink -f %s)" %s "$@"' % (ctx.file.python.short_path, " ".join(words)),
    ]
    ctx.actions.write(launcher, "\n".join(lines) + "\n", is_executable = True)
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data + [ctx.file.python])
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo({key: ctx.expand_location(value, ctx.attr.data) for key, value in ctx.attr.env.items()}),
    ]

_ATTRS = {
    "command": attr.string_list(),
    "data": attr.label_list(allow_files = True, doc = "Other files, and the Python modules that srcs import."),
    "env": attr.string_dict(doc = "Environment variables; $(rootpath) is expanded."),
    "python": attr.label(allow_single_file = True, default = "@whittle_torch//:bin/python"),
    "srcs": attr.label_list(allow_files = [".py"]),
}

_launcher = rule(implementation = _launcher_impl, attrs = _ATTRS, executable = True)
_launcher_test = rule(implementation = _launcher_impl, attrs = _ATTRS, test = True)

def _paths(srcs):
    return [native.package_name() + "/" + src for src in srcs]

def python_test(name, srcs, size = "medium", **kwargs):
    """Runs pytest on srcs from the runfiles' root, where imports start at the repository's root."""
    options = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--import-mode=importlib", "--rootdir=."]
    _launcher_test(name = name, srcs = srcs, size = size, command = options + _paths(srcs), **kwargs)

def python_binary(name, main, **kwargs):
    """Runs a script, for `bazel run`."""
    _launcher(name = name, srcs = [main], command = _paths([main]), **kwargs)

def python_outputs(name, scripts, outs, data = [], python = "@whittle_torch//:bin/python", **kwargs):
    """Runs each script with PyTorch at hand. Its one argument is the folder for `outs`.

    Args:
      name: The target's name.
      scripts: Python files, which run in order.
      outs: The files that they write.
      data: Other files, and the Python modules that they import.
      python: The interpreter.
      **kwargs: Common attributes.
    """
    line = "PYTHONPATH=. $$(readlink -f $(execpath %s)) -B $(execpath %s) $(RULEDIR)"
    commands = [line % (python, script) for script in scripts]
    native.genrule(name = name, srcs = scripts + data, outs = outs, cmd = " && ".join(commands), tools = [python], **kwargs)
