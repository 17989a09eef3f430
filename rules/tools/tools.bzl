"""The programs that the rules run, as toolchains.

Each has a toolchain type of its own, so that a build from source fetches only the libraries of the tools that it
runs. A rule names //rules/tools:NAME, which is a script that starts whichever implementation Bazel has resolved.
"""

load("//rules/private:scripts.bzl", "quote", "script")

# Each tool's own binary. In a release, cli/other_programs.cc starts them.
TOOLS = {
    "aot_model_compiler": "//compiler:aot_model_compiler",
    "check_compiled": "//compiler/aot:check_compiled",
    "check_runner": "//tracer:check_runner",
    "converter": "//compiler:converter",
    "generate_table": "//tracer:generate_table",
    "model_tracer": "//tracer:model_tracer",
    "optimizer": "//compiler:optimizer",
    "print_full_table": "//catalog:print_full_table",
    "report": "//server/client:report",
    "sizer_tool": "//sizer:sizer_tool",
}

def toolchain_type_of(tool):
    return Label("//rules/tools:%s_type" % tool)

def _tool_impl(ctx):
    program = ctx.attr.program[DefaultInfo]
    runfiles = ctx.runfiles([ctx.executable.program] + ctx.files.data).merge(program.default_runfiles)
    return [platform_common.ToolchainInfo(program = ctx.executable.program, arguments = ctx.attr.arguments, runfiles = runfiles)]

tool = rule(
    implementation = _tool_impl,
    doc = "One implementation of a tool. Its ToolchainInfo has the `program`, its first `arguments` and its `runfiles`.",
    attrs = {
        "arguments": attr.string_list(),
        "data": attr.label_list(allow_files = True),
        # The rules ask for the tool in the exec configuration already.
        "program": attr.label(allow_files = True, executable = True, cfg = "target", mandatory = True),
    },
)

def _resolved_tool_impl(ctx):
    resolved = ctx.toolchains[toolchain_type_of(ctx.label.name)]
    executable = script(ctx, [
        "root=$0.runfiles/" + quote(ctx.workspace_name),
        '[ -d "$root" ] || root=.  # A test starts it from the runfiles that they share.',
        'exec "$root"/%s "$@"' % " ".join([quote(word) for word in [resolved.program.short_path] + resolved.arguments]),
    ])
    return [DefaultInfo(executable = executable, runfiles = resolved.runfiles)]

def _resolved_tool_rule(tool):
    return rule(implementation = _resolved_tool_impl, executable = True, toolchains = [toolchain_type_of(tool)])

# A rule's toolchain types are fixed where it is defined, and each rule needs a name here.
_aot_model_compiler = _resolved_tool_rule("aot_model_compiler")
_check_compiled = _resolved_tool_rule("check_compiled")
_check_runner = _resolved_tool_rule("check_runner")
_converter = _resolved_tool_rule("converter")
_generate_table = _resolved_tool_rule("generate_table")
_model_tracer = _resolved_tool_rule("model_tracer")
_optimizer = _resolved_tool_rule("optimizer")
_print_full_table = _resolved_tool_rule("print_full_table")
_report = _resolved_tool_rule("report")
_sizer_tool = _resolved_tool_rule("sizer_tool")

RESOLVED_TOOLS = {
    "aot_model_compiler": _aot_model_compiler,
    "check_compiled": _check_compiled,
    "check_runner": _check_runner,
    "converter": _converter,
    "generate_table": _generate_table,
    "model_tracer": _model_tracer,
    "optimizer": _optimizer,
    "print_full_table": _print_full_table,
    "report": _report,
    "sizer_tool": _sizer_tool,
}
