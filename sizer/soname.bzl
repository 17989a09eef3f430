"""Offers a prebuilt shared library under the name that programs load it by."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

def _soname_link_impl(ctx):
    stem = ctx.attr.soname.partition(".so")[0] + ".so"
    for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
        for library in linker_input.libraries:
            if library.dynamic_library and library.dynamic_library.basename.startswith(stem):
                link = ctx.actions.declare_file(ctx.attr.soname)
                ctx.actions.symlink(output = link, target_file = library.dynamic_library)
                return [DefaultInfo(files = depset([link]))]
    fail("%s has no %s" % (ctx.attr.library.label, stem))

soname_link = rule(
    implementation = _soname_link_impl,
    attrs = {"library": attr.label(providers = [CcInfo]), "soname": attr.string()},
)
