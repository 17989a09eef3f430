"""Packs programs with the shared libraries that they load, as an archive and as a wheel."""

load("//tools/build:cc.bzl", "GC_SECTIONS")

# Programs that go into an archive link with it.
RELOCATABLE = GC_SECTIONS + select({
    Label("@platforms//os:linux"): ["-Wl,-rpath,$$ORIGIN/../lib"],
    "//conditions:default": [],
})

def _relocatable_archive_impl(ctx):
    archive = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    entries = {file.basename: file for file in ctx.files.files} | {"packages/" + file.basename: file for file in ctx.files.packages}
    for program in ctx.attr.programs:
        entries["bin/" + program.label.name] = program[DefaultInfo].files_to_run.executable
        for file in program[DefaultInfo].default_runfiles.files.to_list():
            # The environments lock the libraries that they share to one build.
            if ".so" in file.basename:
                entries["lib/" + file.basename] = file
    args = ctx.actions.args()
    args.add_all([ctx.file._strip, archive, ctx.label.name])
    for path, file in entries.items():
        args.add_all([path, file])
    ctx.actions.run(
        executable = ctx.file._pack,
        arguments = [args],
        inputs = entries.values() + [ctx.file._strip],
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
        "files": attr.label_list(allow_files = True, doc = "What goes at the top."),
        "packages": attr.label_list(allow_files = True, doc = "The lists of the packages that the libraries come from."),
        "programs": attr.label_list(doc = "What goes in bin/."),
        "_pack": attr.label(allow_single_file = True, default = ":pack.sh"),
        "_strip": attr.label(allow_single_file = True, default = "@whittle_toolchain//:bin/llvm-strip"),
    },
)

def wheel(name, archive, library, readme, srcs):
    """Writes a wheel with the archive's programs and the Python packages.

    Args:
      name: The target's name.
      archive: A relocatable_archive.
      library: The runtime that the packages load.
      readme: Its description.
      srcs: The packages' files.
    """
    python = Label("@whittle_python//:bin/python")
    files = [":write_wheel.py", archive, readme, library] + srcs
    paths = ["$(execpaths %s)" % file for file in files]
    native.genrule(
        name = name,
        srcs = files,
        # The toolchain's sysroot has glibc 2.34. A project that uses WORKSPACE has no module version.
        outs = ["whittle-%s-py3-none-manylinux_2_34_x86_64.whl" % (native.module_version() or "0")],
        cmd = "$$(readlink -f $(execpath %s)) -B %s $@ %s" % (python, paths[0], " ".join(paths[1:])),
        tools = [python],
    )
