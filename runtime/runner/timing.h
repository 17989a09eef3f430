#ifndef WHITTLE_RUNTIME_RUNNER_TIMING_H_
#define WHITTLE_RUNTIME_RUNNER_TIMING_H_

#include <cstdint>

#include "runtime/core/program.h"
#include "runtime/core/status.h"

namespace whittle::runner {

// The median time of `iterations` calls, in nanoseconds, after a warm-up.
int64_t MedianNanoseconds(const core::Program& program, const char* method,
                          const core::Value* inputs, int count,
                          int64_t iterations, core::Status& status);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_TIMING_H_
