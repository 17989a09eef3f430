"""Packs programs with the shared libraries that they load."""

# Programs that go into an archive link with it.
RELOCATABLE = ["-Wl,-rpath,$$ORIGIN/../lib"]

def _relocatable_archive_impl(ctx):
    archive = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    entries = {("" if file.basename == "LICENSE" else "packages/") + file.basename: file for file in ctx.files.files}
    for program, name in ctx.attr.programs.items():
        entries["bin/" + name] = program[DefaultInfo].files_to_run.executable
        for file in program[DefaultInfo].default_runfiles.files.to_list():
            # The environments lock the libraries that they share to one build.
            if ".so" in file.basename:
                entries["lib/" + file.basename] = file
    args = ctx.actions.args()
    args.add_all([archive, ctx.label.name])
    for path, file in entries.items():
        args.add_all([path, file])
    ctx.actions.run(
        executable = ctx.file._pack,
        arguments = [args],
        inputs = entries.values(),
        outputs = [archive],
        use_default_shell_env = True,
        mnemonic = "WhittleArchive",
        progress_message = "Packing %{output}",
    )
    return [DefaultInfo(files = depset([archive]), runfiles = ctx.runfiles([archive]))]

relocatable_archive = rule(
    implementation = _relocatable_archive_impl,
    doc = "Writes NAME.tar.gz, whose one folder NAME has bin/ and lib/.",
    attrs = {
        "files": attr.label_list(allow_files = True, doc = "The licence, and the lists of packages."),
        "programs": attr.label_keyed_string_dict(doc = "Programs, and their names in bin/."),
        "_pack": attr.label(allow_single_file = True, default = ":pack.sh"),
    },
)
