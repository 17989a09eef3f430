#ifndef WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_
#define WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_

#include <cstdint>

#include "compiler/graph/module.h"

namespace whittle::compiler {

enum class WeightFormat { kUnchanged, kFloat16, kInt8 };

struct NarrowedWeights {
  int count = 0;
  int64_t bytes_saved = 0;
};

// Stores the large float32 constants in the format, and gives the module a
// __setstate__ that widens them at load. No pass may run after this one.
NarrowedWeights NarrowWeights(graph::Module& module, WeightFormat format);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_
