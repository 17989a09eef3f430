"""NAME.push of a size_report. docs/service.md is its manual."""

load(":scripts.bzl", "quote", "script")

def _push_impl(ctx):
    client, report = ctx.executable._client, ctx.file.report

    # The client moves to the user's folder, to ask git, so the report's path is absolute.
    line = 'exec ./%s push "$PWD"/%s "$@"' % (quote(client.short_path), quote(report.short_path))
    runfiles = ctx.runfiles([report]).merge(ctx.attr._client[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script(ctx, [line]), runfiles = runfiles)]

_push = rule(
    implementation = _push_impl,
    executable = True,
    attrs = {
        "report": attr.label(allow_single_file = [".json"], mandatory = True),
        "_client": attr.label(default = "//rules/tools:report", executable = True, cfg = "exec"),
    },
)

def push_target(name, report, common):
    """Defines a target that sends a report to the size service when it is run.

    It is manual, so that a user's `//...` neither installs nor builds gRPC.

    Args:
      name: The target's name.
      report: The report's JSON file.
      common: The common attributes of the size_report.
    """
    _push(
        name = name,
        report = report,
        tags = [tag for tag in common.get("tags") or [] if tag != "manual"] + ["manual"],
        **{key: common[key] for key in ("target_compatible_with", "testonly", "visibility") if key in common}
    )
