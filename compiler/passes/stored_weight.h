// A weight that a model keeps narrow, and widens on each call.

#ifndef WHITTLE_COMPILER_PASSES_STORED_WEIGHT_H_
#define WHITTLE_COMPILER_PASSES_STORED_WEIGHT_H_

#include <optional>
#include <string_view>
#include <vector>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// Its value is (elements - zero_points) * scales. The three have one shape.
struct StoredWeight {
  // Makes the same view or copy of each. Returns false if the call fails.
  bool Move(std::string_view name, std::vector<core::Value> arguments);

  core::Value elements;  // int8, uint8, or floats, which have no scales.
  core::Value scales;    // float32.
  core::Value zero_points;
};

// Reads the constants behind `var`, through dequantizers, casts, views and
// arithmetic with constants. A constant tensor stands for itself.
std::optional<StoredWeight> ReadStoredWeight(PassContext& context,
                                             const Var& var);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_STORED_WEIGHT_H_
