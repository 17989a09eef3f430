"""Lists the operator families, so that there is no registry to keep by hand."""

_TEMPLATE = """// Generated from the file names in runtime/ops.
#include "runtime/ops/families.h"

namespace whittle::ops {

extern const Family %s;

std::span<const Family* const> AllFamilies() {
  static constexpr const Family* kFamilies[] = {&%s};
  return kFamilies;
}

}  // namespace whittle::ops
"""

def _family_list_impl(ctx):
    families = [file.basename.removesuffix(".cc") + "_family" for file in ctx.files.srcs]
    source = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.write(source, _TEMPLATE % (", ".join(families), ", &".join(families)))
    return [DefaultInfo(files = depset([source]))]

family_list = rule(
    implementation = _family_list_impl,
    doc = "Defines AllFamilies() for the given source files.",
    attrs = {"srcs": attr.label_list(allow_files = [".cc"])},
)
