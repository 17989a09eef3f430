"""Finds what the build knows about a binary, and writes it beside the binary.

BINARY.relocs is the binary's own link command, run again with --emit-relocs. BINARY.sizeinfo has
the pruned runtimes' manifests, the reports of its models, and each symbol's origin. Neither changes BINARY.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo")

_LinkedInfo = provider(
    doc = "What a target and its dependencies bring to a link.",
    fields = {
        "manifests": "depset of the manifests of pruned runtimes.",
        "models": "depset of their model files.",
        "sources": "depset of struct(label, paths): each target's source files.",
    },
)

SideFilesInfo = provider(
    doc = "The files written beside a linked binary.",
    fields = {
        "link_info": "BINARY.sizeinfo.",
        "relocs": "BINARY.relocs, or None if the platform's binaries are not ELF.",
    },
)

_ManifestInfo = provider(doc = "One pruned runtime.", fields = ["manifest", "models"])

def _runtime_manifest_impl(ctx):
    return [CcInfo(), _ManifestInfo(manifest = ctx.file.manifest, models = ctx.files.models)]

runtime_manifest = rule(
    implementation = _runtime_manifest_impl,
    doc = "Put it in the deps of a pruned runtime's library, and size rules find it from any binary.",
    attrs = {
        "manifest": attr.label(allow_single_file = True, doc = "A Manifest of proto/manifest.proto. A compiled model has none."),
        "models": attr.label_list(allow_files = True, doc = "The model files that ship with the runtime."),
    },
)

SIZER_TOOL = attr.label(default = "//rules/tools:sizer_tool", executable = True, cfg = "exec")

def run_sizer(ctx, job, inputs, outputs, message):
    """Runs one job of the sizer.

    Args:
      ctx: The context of a rule or aspect that has SIZER_TOOL as `_sizer`.
      job: A dict in the form of SizerJob, of proto/manifest.proto.
      inputs: The files that it reads.
      outputs: The files that it writes.
      message: The progress message.
    """
    job_file = ctx.actions.declare_file(outputs[0].basename + ".job", sibling = outputs[0])
    ctx.actions.write(job_file, json.encode(job))
    ctx.actions.run(
        executable = ctx.executable._sizer,
        arguments = [job_file.path],
        inputs = inputs + [job_file],
        outputs = outputs,
        mnemonic = "WhittleSize",
        progress_message = message,
    )

def package_name(label):
    """Returns "//app" or "@zlib//contrib", alike in Bzlmod and WORKSPACE mode."""
    parts = [part for part in label.workspace_name.replace("+", "~").split("~") if part[:1].isalpha()]
    return "%s//%s" % ("@" + parts[-1] if parts else "", label.package)

def main_file(target):
    """Returns the executable or library that a target stands for, or None.

    Args:
      target: A binary, a library or a file.

    Returns:
      The File.
    """
    info = target[DefaultInfo]
    if info.files_to_run and info.files_to_run.executable:
        return info.files_to_run.executable
    files = info.files.to_list()
    for extensions in (["a", "lo"], ["so", "dylib", "dll", "wasm"]):
        libraries = [file for file in files if file.extension in extensions]
        if libraries:
            return libraries[0]
    return files[0] if len(files) == 1 else None

def data_of(target, subject):
    """Returns the runfiles of a target that may be models. The sizer tells by their contents.

    Args:
      target: A binary, or any target that stands for one file.
      subject: That file.

    Returns:
      A list of Files.
    """
    runfiles = target[DefaultInfo].default_runfiles
    return [file for file in runfiles.files.to_list() if file != subject and "/_solib_" not in file.path] if runfiles else []

# These would drop the symbols that --emit-relocs needs, or write a file of the first link.
_NOT_RELINKED = ["-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-x", "-Wl,--discard-all"]

def _relink(ctx, link, binary):
    if any([ctx.target_platform_has_constraint(other[platform_common.ConstraintValueInfo]) for other in ctx.attr._not_elf]):
        return None
    relocs = ctx.actions.declare_file(binary.basename + ".relocs", sibling = binary)
    arguments = ctx.actions.args().use_param_file("@%s")
    arguments.add_all([word for word in link.argv[1:] if word not in _NOT_RELINKED and not word.startswith("-Wl,-Map")])
    arguments.add_all(["-Wl,--emit-relocs,--no-fatal-warnings", "-o", relocs])  # The last -o wins.
    ctx.actions.run_shell(
        # lld warns about the relocations of the C library's start-up files.
        command = 'said=$("$@" 2>&1) || { echo "$said" >&2; exit 1; }',
        arguments = [link.argv[0], arguments],
        env = link.env,
        inputs = link.inputs,
        outputs = [relocs],
        mnemonic = "WhittleRelink",
        progress_message = "Linking %{label} again, keeping its references",
    )
    return relocs

def _write_side_files(ctx, link, binary, linked, data):
    relocs = _relink(ctx, link, binary)
    link_info = ctx.actions.declare_file(binary.basename + ".sizeinfo", sibling = binary)
    sources = {entry.label: entry.paths for entry in linked.sources.to_list()}
    objects = [file for file in link.inputs.to_list() if file.extension in ("o", "a", "lo") and file.owner]
    manifests, models = linked.manifests.to_list(), linked.models.to_list()
    job = {
        "binary": {
            "data": [file.path for file in data],
            "link_info": link_info.path,
            "path": binary.path,
            "relocs": relocs.path if relocs else "",
        },
        "inputs": [
            {"path": file.path, "package": package_name(file.owner), "sources": sources.get(file.owner, [])}
            for file in objects
        ],
        "manifests": [file.path for file in manifests],
        "models": [file.path for file in models],
    }
    inputs = [binary] + ([relocs] if relocs else []) + objects + manifests + models + data
    run_sizer(ctx, {"describe": job}, inputs, [link_info], "Describing the link of %{label}")
    return SideFilesInfo(link_info = link_info, relocs = relocs)

_EDGES = ["deps", "implementation_deps"]

def _size_aspect_impl(target, ctx):
    children = [
        child[_LinkedInfo]
        for edge in _EDGES
        if type(getattr(ctx.rule.attr, edge, None)) == "list"
        for child in getattr(ctx.rule.attr, edge)
        if type(child) == "Target" and _LinkedInfo in child
    ]
    own = [target[_ManifestInfo]] if _ManifestInfo in target else []
    paths = tuple([file.path for file in getattr(ctx.rule.files, "srcs", []) if file.extension not in ("h", "hpp", "inc")])
    linked = _LinkedInfo(
        manifests = depset([info.manifest for info in own if info.manifest], transitive = [child.manifests for child in children]),
        models = depset([model for info in own for model in info.models], transitive = [child.models for child in children]),
        sources = depset([struct(label = target.label, paths = paths)], transitive = [child.sources for child in children]),
    )
    binary = None if ctx.rule.kind == "cc_library" else main_file(target)
    for action in target.actions if binary else []:
        if action.mnemonic == "CppLink" and binary in action.outputs.to_list():
            return [linked, _write_side_files(ctx, action, binary, linked, data_of(target, binary))]
    return [linked]

size_aspect = aspect(
    implementation = _size_aspect_impl,
    attr_aspects = _EDGES,
    attrs = {
        "_not_elf": attr.label_list(default = [
            "@platforms//cpu:wasm32",
            "@platforms//cpu:wasm64",
            "@platforms//os:ios",
            "@platforms//os:macos",
            "@platforms//os:tvos",
            "@platforms//os:watchos",
            "@platforms//os:windows",
        ]),
        "_sizer": SIZER_TOOL,
    },
)
