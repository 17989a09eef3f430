// Makes the narrow panels of runtime/kernels/narrow/weights.h.
//
// Each function takes matrices of [outputs, depth], at any strides. The outputs
// are in `layers` equal parts, such as the groups of a convolution, and each
// part starts a panel.

#ifndef WHITTLE_COMPILER_WEIGHTS_PACKING_H_
#define WHITTLE_COMPILER_WEIGHTS_PACKING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/weights/format.h"
#include "runtime/core/tensor.h"

namespace whittle::compiler {

struct NarrowWeight {
  // The overload of a narrow operator, such as whittle::narrow_linear.
  std::string Overload(std::string_view name) const;
  // The arguments that all those operators start with.
  std::vector<core::Value> Arguments() const;
  int64_t bytes() const;
  // Whether whittle::rounded_linear takes it.
  bool SuitsRoundedInputs() const;
  // The float32 matrix that it stands for.
  core::Value Widened() const;

  WeightFormat format;
  core::Value weight;
  core::Value scales;
  core::Value zero_points;
  int64_t outputs;  // With the padding of all parts but the last.
  int64_t depth;
  int64_t group = 0;
};

// Rounds floats of any width. int8 gets a scale for each output, and int4 one
// for every 32 weights. It gives nothing if a weight is not finite, or is too
// large for the format.
std::optional<NarrowWeight> Quantize(const core::Tensor& matrix,
                                     WeightFormat format, int64_t layers = 1);

// Keeps the weights (integers - zero_points) * scales exactly. The integers are
// int8 or uint8, and the others float32. It gives nothing unless the scales and
// zero points are the same throughout groups that the kernels can take.
std::optional<NarrowWeight> PackIntegers(const core::Tensor& integers,
                                         const core::Tensor& scales,
                                         const core::Tensor& zero_points,
                                         int64_t layers = 1);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_WEIGHTS_PACKING_H_
