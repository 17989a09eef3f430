"""Toolchains that run the tools of a release archive."""

load(":tools.bzl", "TOOLS", "toolchain_type_of")

_FOLDER = "whittle-linux-x86_64"

_ARCHIVE_BUILD = """load(%r, "tool")

package(default_visibility = ["//visibility:public"])

[
    tool(name = name, program = "bin/whittle", arguments = ["--rule_tool=" + name], data = glob(["lib/*"]))
    for name in %r
]

tool(name = "report", program = "bin/whittle-server", arguments = ["report"], data = glob(["lib/*"]))
"""

_TOOLCHAIN = """toolchain(
    name = {tool},
    target_compatible_with = {platform},
    toolchain = "@whittle_archive//:" + {tool},
    toolchain_type = {type},
)
"""

def _version_of_rules(repository_ctx):
    # module_version() is empty in a project that uses WORKSPACE.
    return repository_ctx.read(Label("//:MODULE.bazel")).split('version = "')[1].split('"')[0]

def _archive_impl(repository_ctx):
    url = repository_ctx.attr.url
    repository_ctx.download_and_extract(url, "unpacked", repository_ctx.attr.sha256, "tar.gz")
    folder = repository_ctx.path("unpacked/" + _FOLDER)
    if not folder.exists:
        fail("%s is not an archive of Whittle's tools; name the file %s.tar.gz, which //tools/release builds" % (url, _FOLDER))

    # The archive of 0.1.0 did not record its version.
    version_file = folder.get_child("VERSION")
    found = repository_ctx.read(version_file).strip() if version_file.exists else "0.1.0"
    wanted = _version_of_rules(repository_ctx)
    if found != wanted:
        fail("the tools in %s are those of Whittle %s, but the rules are those of %s; name the archive of %s" % (url, found, wanted, wanted))
    for name in ("bin", "lib"):
        repository_ctx.symlink(folder.get_child(name), name)
    tools = [tool for tool in TOOLS if tool != "report"]
    repository_ctx.file("BUILD.bazel", _ARCHIVE_BUILD % (str(Label(":tools.bzl")), tools))

_archive = repository_rule(implementation = _archive_impl, attrs = {"sha256": attr.string(), "url": attr.string()})

def _toolchains_impl(repository_ctx):
    # The rules resolve a tool in the exec configuration, where the machine that runs it is the target.
    platform = [str(Label("@platforms//cpu:x86_64")), str(Label("@platforms//os:linux"))]
    repository_ctx.file("BUILD.bazel", "\n".join([
        _TOOLCHAIN.format(tool = repr(tool), platform = platform, type = repr(str(toolchain_type_of(tool))))
        for tool in repository_ctx.attr.tools
    ]))

# They are apart from the archive, so that a host that cannot run it does not download it.
_toolchains = repository_rule(implementation = _toolchains_impl, attrs = {"tools": attr.string_list()})

# buildifier: disable=unnamed-macro
def prebuilt_tools(url, sha256):
    """Declares @whittle_prebuilt, which has the archive's toolchains, or none if `url` is empty.

    Args:
      url: The archive's.
      sha256: Its checksum.
    """
    if bool(url) != bool(sha256):
        fail("Whittle's prebuilt tools need both a URL and a checksum; sha256sum prints the checksum")
    if url:
        _archive(name = "whittle_archive", url = url, sha256 = sha256)
    _toolchains(name = "whittle_prebuilt", tools = TOOLS.keys() if url else [])
