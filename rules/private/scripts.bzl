"""Shell scripts that rules run, and names in generated code."""

def quote(text):
    return "'%s'" % text.replace("'", "'\\''")

def script(ctx, lines):
    file = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(file, "\n".join(["#!/bin/sh", "set -e"] + lines) + "\n", is_executable = True)
    return file

def check_test(ctx, flags, files):
    """The providers of a test that runs the rule's `_check` tool on its `runner`."""
    words = [ctx.executable._check.short_path, "--runner=./" + ctx.executable.runner.short_path] + flags
    runfiles = ctx.runfiles(files + [ctx.executable.runner]).merge(ctx.attr._check[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script(ctx, [" ".join([quote(word) for word in words])]), runfiles = runfiles)]

def identifier_of(name):
    """//app/camera:rt gives app_camera_rt."""
    path = (native.package_name() + "/" + name).lstrip("/")
    identifier = "".join([c if c.isalnum() else "_" for c in path.elems()])
    return "_" + identifier if identifier[0].isdigit() else identifier
