#ifndef WHITTLE_COMPILER_AOT_LEAN_LAUNCHES_H_
#define WHITTLE_COMPILER_AOT_LEAN_LAUNCHES_H_

#include "absl/status/status.h"
#include "compiler/aot/launches.h"

namespace whittle::aot {

// Moves launches to the kernels of runtime/aot/lean.h wherever those can do the
// same. Call it after FoldLaunches. It fails if the model's float32 weights
// were packed for speed before it came here.
absl::Status UseLeanKernels(Launches& model);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LEAN_LAUNCHES_H_
