"""Adds the operator, the pass and the importer of docs/architecture.md to the checkout that it is run in."""

import re
import textwrap
from pathlib import Path

PAGE = Path("docs/architecture.md").read_text()
BLOCKS = [textwrap.dedent(text) for text in re.findall(r"^   ```\w+\n(.*?)^   ```$", PAGE, re.MULTILINE | re.DOTALL)]


def block(start):
    return next(text for text in BLOCKS if text.startswith(start))


def insert(path, text, before):
    head, found, tail = Path(path).read_text().rpartition(before)
    assert found, f"{path} has no {before}"
    Path(path).write_text(head + text + found + tail)


kernels_end = "}  // namespace whittle::kernels"
insert("runtime/kernels/elementwise/unary.h", block("inline constexpr ElementKernel"), kernels_end)
insert("runtime/kernels/elementwise/unary.cc", block("WHITTLE_ELEMENT_KERNEL"), kernels_end)
family = "runtime/ops/elementwise/special_functions.cc"
insert(family, '#include "runtime/kernels/elementwise/unary.h"\n', '#include "runtime/ops/support/arguments.h"')
insert(family, block("void SphericalBesselJ0"), "constexpr Declaration kOperators")
insert(family, block("{WHITTLE_FUNCTION"), "};")
insert("tests/operators/cases/special_functions.py", "\n" + textwrap.indent(block("case("), "    "), "\n]")

Path("compiler/passes/remove_second_relu.cc").write_text(block('#include "compiler/passes/pass.h"'))
insert("compiler/passes/passes.bzl", '("remove_second_relu", "Remove the second relu"), ', '("fuse_mul_add"')
insert("docs/optimizer.md", "`remove_second_relu`, ", "`fuse_mul_add`")
test = f"TEST(PassesTest, RemovesTheSecondRelu) {{\n{block('ExpectRewrite')}}}\n"
insert("compiler/passes/passes_test.cc", test, "TEST(PassesTest, TheManualNamesEveryPass)")

importers = "compiler/source_model.cc"
insert(importers, '#include "compiler/graph/builder.h"\n', "namespace whittle::compiler {")
insert(importers, block("absl::StatusOr<Imported> Import"), "constexpr const Importer* kImporters")
insert(importers, "&kImporter, ", "&caffe2::kImporter,")
