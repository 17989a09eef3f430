"""Builds one library as if the command line had more --copt flags."""

_COPT = "//command_line_option:copt"

def _add_flags_impl(settings, attr):
    return {_COPT: settings[_COPT] + attr.copts}

_add_flags = transition(implementation = _add_flags_impl, inputs = [_COPT], outputs = [_COPT])

def _with_flags_impl(ctx):
    return [DefaultInfo(files = ctx.attr.library[0][DefaultInfo].files)]

with_flags = rule(
    implementation = _with_flags_impl,
    doc = "The library's archive, without its dependencies.",
    attrs = {"copts": attr.string_list(), "library": attr.label(cfg = _add_flags)},
)
