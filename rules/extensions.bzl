"""The module extension by which a workspace names prebuilt tools. docs/building.md is its manual."""

load("//rules/tools:prebuilt.bzl", "prebuilt_tools")

def _whittle_impl(module_ctx):
    # Only the root module knows which version of the rules the build ends up with.
    archives = [tag for module in module_ctx.modules if module.is_root for tag in module.tags.tools]
    if len(archives) > 1:
        fail("MODULE.bazel calls whittle.tools() %d times; name one archive" % len(archives))
    prebuilt_tools(*((archives[0].url, archives[0].sha256) if archives else ("", "")))

whittle = module_extension(
    implementation = _whittle_impl,
    tag_classes = {"tools": tag_class(
        doc = "A release archive, whose tools the rules run on x86-64 Linux instead of building them.",
        attrs = {
            "sha256": attr.string(mandatory = True, doc = "The archive's checksum."),
            "url": attr.string(mandatory = True, doc = "An https:// or file:// URL."),
        },
    )},
)
