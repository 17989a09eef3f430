// A layer's weight that is dequantized from constant 8-bit integers.

#ifndef WHITTLE_COMPILER_PASSES_QUANTIZED_WEIGHT_H_
#define WHITTLE_COMPILER_PASSES_QUANTIZED_WEIGHT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// The dequantizer that makes `var`, directly or through views, or null.
const Node* DequantizerBehind(const Var* var);

// The matrix that `var` repeats for each item of a batch, or else `var`.
const Var* MatrixInBatch(const Var* var);

// As whittle::integer_linear and whittle::integer_conv take it.
struct IntegerWeight {
  core::Value packed;
  std::vector<int64_t> shape;  // Outputs, inputs of a group, and the kernel.
};

// `inputs_first` is for the right side of a product, and for a transposed
// convolution. Fails with the reason.
std::optional<IntegerWeight> PackIntegerWeight(PassContext& context,
                                               const Var* weight,
                                               bool inputs_first,
                                               int64_t groups,
                                               std::string& reason);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_QUANTIZED_WEIGHT_H_
