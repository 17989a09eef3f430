"""size_report and size_test. docs/size-gates.md is their manual."""

load(":push.bzl", "push_target")
load(":scripts.bzl", "quote", "script")
load(":size_aspect.bzl", "SIZER_TOOL", "SideFilesInfo", "data_of", "main_file", "package_name", "run_sizer", "size_aspect")

SizeReportInfo = provider(
    doc = "The report of a size_report or a size_test.",
    fields = {"json": "The File that holds a Report of proto/report.proto, as protobuf JSON."},
)

def _label_text(label):
    return "%s:%s" % (package_name(label), label.name)

def _binary(target, data = []):
    """Returns a SizerJob.Binary and the files that it names."""
    binary = main_file(target)
    if not binary:
        fail("%s is not one file; name a cc_binary, a library, a model or a package" % _label_text(target.label))
    files = {"path": binary}
    if SideFilesInfo in target:
        files["link_info"] = target[SideFilesInfo].link_info
        if target[SideFilesInfo].relocs:
            files["relocs"] = target[SideFilesInfo].relocs
    else:
        data = data + data_of(target, binary)
    job = {key: file.path for key, file in files.items()}
    return job | {"data": [file.path for file in data], "name": _label_text(target.label)}, files.values() + data

def _measure(ctx, outputs, base = None):
    """Writes the forms that `outputs` names. Returns the binaries and their side files."""
    job = {form: file.path for form, file in outputs.items()}
    job["compilation_mode"] = ctx.var["COMPILATION_MODE"]
    job["binary"], inputs = _binary(ctx.attr.binary, ctx.files.data)
    if base:
        job["base"], base_inputs = _binary(base)
        inputs = inputs + base_inputs
    run_sizer(ctx, {"measure": job}, inputs, outputs.values(), "Measuring " + job["binary"]["name"])
    return inputs

def _size_report_impl(ctx):
    outputs = {form: getattr(ctx.outputs, form) for form in ("json", "text", "markdown", "html")}
    measured = _measure(ctx, outputs, ctx.attr.base)
    executable = script(ctx, [
        "cat " + quote(ctx.outputs.text.short_path),
        "printf '\\nTreemap: %s\\n' " + quote("bazel-bin" + ctx.outputs.html.path.removeprefix(ctx.bin_dir.path)),
    ])
    return [
        # Even when the report comes from a remote cache, `whittle why` needs the side files on disk.
        DefaultInfo(executable = executable, files = depset(outputs.values()), runfiles = ctx.runfiles([ctx.outputs.text] + measured)),
        SizeReportInfo(json = ctx.outputs.json),
    ]

_BINARY = attr.label(allow_files = True, aspects = [size_aspect], mandatory = True)

_size_report = rule(
    implementation = _size_report_impl,
    executable = True,
    attrs = {
        "base": attr.label(allow_files = True, aspects = [size_aspect]),
        "binary": _BINARY,
        "data": attr.label_list(allow_files = True),
        "html": attr.output(),
        "json": attr.output(),
        "markdown": attr.output(),
        "text": attr.output(),
        "_sizer": SIZER_TOOL,
    },
)

def size_report(name, binary, base = None, data = [], **kwargs):
    """Says where the bytes of a binary, a model or a package went. `bazel run` prints it.

    It writes NAME.json, NAME.txt, NAME.md and NAME.html, which are targets too.
    `bazel run :NAME.push` sends it to the size service.

    Args:
      name: The target's name.
      binary: A cc_binary, a shared or static library, a model or a package.
      base: Another one, to compare it with.
      data: More files that ship with `binary`. The models among them are counted.
      **kwargs: Common attributes, such as visibility and tags.
    """
    _size_report(
        name = name,
        binary = binary,
        base = base,
        data = data,
        html = name + ".html",
        json = name + ".json",
        markdown = name + ".md",
        text = name + ".txt",
        **kwargs
    )
    push_target(name = name + ".push", report = name + ".json", common = kwargs)

def _size_test_impl(ctx):
    report = ctx.actions.declare_file(ctx.label.name + ".report.json")
    _measure(ctx, {"json": report})
    outputs = {
        "text": ctx.actions.declare_file(ctx.label.name + ".txt"),
        "markdown": ctx.actions.declare_file(ctx.label.name + ".md"),
        "exit_code": ctx.actions.declare_file(ctx.label.name + ".exit_code"),
    }
    job = {key: file.path for key, file in outputs.items()}
    job.update(
        report = report.path,
        max_stripped = ctx.attr.max_stripped,
        max_unstripped = ctx.attr.max_unstripped,
        max_growth = ctx.attr.max_growth,
        max_ram = ctx.attr.max_ram,
        max_shipped = ctx.attr.max_shipped,
        max_shipped_growth = ctx.attr.max_shipped_growth,
        baseline = ctx.files.baseline[0].path if ctx.files.baseline else "",
        update_command = "bazel run %s.update" % _label_text(ctx.label) if ctx.attr.max_growth or ctx.attr.max_shipped_growth else "",
    )
    run_sizer(ctx, {"check": job}, [report] + ctx.files.baseline, outputs.values(), "Checking the size budget %{label}")
    executable = script(ctx, [
        "cat " + quote(outputs["text"].short_path),
        'exit "$(cat %s)"' % quote(outputs["exit_code"].short_path),
    ])
    return [
        DefaultInfo(executable = executable, files = depset([outputs["markdown"]]), runfiles = ctx.runfiles(outputs.values())),
        SizeReportInfo(json = report),
    ]

_size_test = rule(
    implementation = _size_test_impl,
    test = True,
    attrs = {
        "baseline": attr.label(allow_single_file = True),
        "binary": _BINARY,
        "data": attr.label_list(allow_files = True),
        "max_growth": attr.string(),
        "max_ram": attr.string(),
        "max_shipped": attr.string(),
        "max_shipped_growth": attr.string(),
        "max_stripped": attr.string(),
        "max_unstripped": attr.string(),
        "_sizer": SIZER_TOOL,
    },
)

def _update_impl(ctx):
    report = ctx.attr.test[SizeReportInfo].json
    baseline = ctx.file.baseline
    if ctx.label.workspace_name or (baseline and (not baseline.is_source or baseline.owner.workspace_name)):
        lines = ["echo 'The baseline is not a source file of this workspace, so it cannot be updated.' >&2", "exit 1"]
    else:
        path = baseline.short_path if baseline else "/".join([part for part in (ctx.label.package, ctx.attr.new_file) if part])
        lines = [
            "path=" + quote(path),
            'baseline="${BUILD_WORKSPACE_DIRECTORY:?start this with bazel run}/$path"',
            'mkdir -p "$(dirname "$baseline")"',
            """trap 'rm -f "$baseline.partial"' EXIT""",
            'cat %s >"$baseline.partial"' % quote(report.short_path),
            'mv "$baseline.partial" "$baseline"',
            'echo "Wrote $path; check it in."',
        ]
    return [DefaultInfo(executable = script(ctx, lines), runfiles = ctx.runfiles([report]))]

_update = rule(
    implementation = _update_impl,
    executable = True,
    attrs = {
        "baseline": attr.label(allow_single_file = True),
        "new_file": attr.string(doc = "Where the baseline goes, below the package, if it does not exist yet."),
        "test": attr.label(providers = [SizeReportInfo]),
    },
)

def _limit(value):
    return "" if value == None else str(value) if type(value) == "int" else value

def size_test(
        name,
        binary,
        max_stripped = None,
        max_unstripped = None,
        baseline = None,
        max_growth = None,
        size = "small",
        max_shipped = None,
        max_shipped_growth = None,
        data = [],
        max_ram = None,
        **kwargs):
    """Fails when a binary, a model or a package is over its budget, and says what grew.

    Args:
      name: The test's name. With a baseline, `bazel run :NAME.update` writes a new one.
      binary: A cc_binary, a shared or static library, a model or a package.
      max_stripped: The most that llvm-strip may leave, such as "200KiB", "1.5 MB" or 204800.
      max_unstripped: The most that the file may be as built.
      baseline: A checked-in report. A file of this package need not exist before the first update.
      max_growth: How far the stripped size may exceed the baseline's, such as "512" or "1%".
        The default is 0, unless max_shipped_growth is given.
      size: As for any test.
      max_shipped: The most that may ship: the stripped binary and its models, or the model or package itself.
      max_shipped_growth: How far that may exceed the baseline's.
      data: More files that ship with `binary`. The models among them are counted.
      max_ram: The most that a microcontroller's program may have of data that is written.
      **kwargs: Common attributes, such as visibility and tags.
    """
    for attribute, limit in (("max_growth", max_growth), ("max_shipped_growth", max_shipped_growth)):
        if baseline == None and limit != None:
            fail("size_test '%s' has a %s but no baseline; add baseline = \"%s.json\"" % (name, attribute, name))
    if baseline == None and all([_limit(limit) == "" for limit in (max_stripped, max_unstripped, max_shipped, max_ram)]):
        fail("size_test '%s' has no limit; give it max_shipped, max_stripped, max_unstripped or a baseline" % name)
    if baseline != None and _limit(max_growth) == "" and _limit(max_shipped_growth) == "":
        max_growth = 0

    new_file = None
    if type(baseline) == "string" and not baseline.startswith("//") and not baseline.startswith("@"):
        path = baseline.removeprefix(":")
        new_file = None if native.glob([path], allow_empty = True) else path
    existing = None if new_file else baseline
    _size_test(
        name = name,
        binary = binary,
        max_stripped = _limit(max_stripped),
        max_unstripped = _limit(max_unstripped),
        baseline = existing,
        max_growth = _limit(max_growth),
        max_ram = _limit(max_ram),
        max_shipped = _limit(max_shipped),
        max_shipped_growth = _limit(max_shipped_growth),
        data = data,
        size = size,
        **kwargs
    )
    if baseline != None:
        _update(
            name = name + ".update",
            test = name,
            baseline = existing,
            new_file = new_file,
            testonly = True,
            **{key: kwargs[key] for key in ("tags", "target_compatible_with", "visibility") if key in kwargs}
        )

def _side_by_side_impl(ctx):
    text = ctx.actions.declare_file(ctx.label.name + ".txt")
    pruned, compiled = ctx.attr.pruned[SizeReportInfo].json, ctx.attr.compiled[SizeReportInfo].json
    job = {"side_by_side": {"compiled": compiled.path, "pruned": pruned.path, "text": text.path}}
    run_sizer(ctx, job, [pruned, compiled], [text], "Comparing the sizes of %{label}")
    executable = script(ctx, ["cat " + quote(text.short_path)])
    return [DefaultInfo(executable = executable, files = depset([text]), runfiles = ctx.runfiles([text]))]

side_by_side = rule(
    implementation = _side_by_side_impl,
    doc = "Prints one model's code and weights on the full runtime, on its pruned one, and compiled.",
    executable = True,
    attrs = {
        "compiled": attr.label(providers = [SizeReportInfo]),
        "pruned": attr.label(providers = [SizeReportInfo]),
        "_sizer": SIZER_TOOL,
    },
)
