// Caffe2's operators, as PyTorch's. Each family has a file with a table.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_OPERATORS_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_OPERATORS_H_

#include <climits>
#include <span>
#include <string_view>

#include "compiler/import/caffe2/call.h"

namespace whittle::compiler::caffe2 {

inline constexpr int kAnyCount = INT_MAX;

// `types` has spaces between the names. Two parts of a name are dealt with for
// all operators: the output of "...Relu" goes through a relu, and that of
// "Int8..." is quantized, unless it already is.
struct Operator {
  std::string_view types;
  void (*translate)(Call& call);
  int least_inputs = 1;
  int most_inputs = least_inputs;
  // Whether the inputs after the first are weights, which the init net fills.
  bool has_weights = false;
};

std::span<const Operator> ElementwiseOperators();
std::span<const Operator> FillOperators();
std::span<const Operator> ImageOperators();
std::span<const Operator> LayerOperators();
std::span<const Operator> NormalizationOperators();
std::span<const Operator> TensorOperators();

// Null if Whittle lacks it.
const Operator* FindOperator(std::string_view type);

// Checks the call's inputs, and gives it its outputs.
void Translate(const Operator& op, Call& call);

// What several families use.

// With the dimensions from `axis` on as one.
Blob FlattenFrom(Call& call, const Blob& blob, int64_t axis);
// With those before `axis` as one too.
Blob AsMatrix(Call& call, const Blob& blob, int64_t axis);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_OPERATORS_H_
