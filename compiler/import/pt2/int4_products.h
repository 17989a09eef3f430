// aten::_weight_int4pack_mm_for_cpu. PyTorch packs its weight for the CPU at
// hand, and does not record which that was. So no device runs the operator: the
// importer unpacks the weight, and writes a linear layer. The reference is
// aten/src/ATen/native/cpu/int4mm_kernel.cpp.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_INT4_PRODUCTS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_INT4_PRODUCTS_H_

#include <vector>

#include "absl/status/status.h"
#include "compiler/graph/graph.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

struct Int4Product {
  graph::Node* call;   // With the operator's four inputs.
  core::Value packed;  // None unless its second input is a weight.
};

// Takes all those of a file at once, since one CPU packed them.
absl::Status ReplaceInt4Products(const std::vector<Int4Product>& products);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_INT4_PRODUCTS_H_
