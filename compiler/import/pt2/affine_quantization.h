// torchao's three primitives as ATen's operators, which is what
// run_decompositions() makes of them too. The reference is
// torchao/quantization/quant_primitives.py.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_AFFINE_QUANTIZATION_H_
#define WHITTLE_COMPILER_IMPORT_PT2_AFFINE_QUANTIZATION_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/builder.h"
#include "compiler/import/pt2/calls.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

bool IsAffineQuantization(std::string_view name);

// Returns the operator's results. `input` describes its first argument.
absl::StatusOr<std::vector<graph::Var*>> AddAffineQuantization(
    graph::Builder& builder, std::string_view name, const TensorMeta* input,
    const Operands& operands, std::string_view torch_version);

// torchao::dequantize_affine, for a caller that has no node. `zero_point` may
// be None.
absl::StatusOr<graph::Var*> AddDequantization(graph::Builder& builder,
                                              const core::Value& integers,
                                              const core::Value& block_size,
                                              const core::Value& scale,
                                              const core::Value& zero_point,
                                              DType dtype);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_AFFINE_QUANTIZATION_H_
