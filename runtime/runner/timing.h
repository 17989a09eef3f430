#ifndef WHITTLE_RUNTIME_RUNNER_TIMING_H_
#define WHITTLE_RUNTIME_RUNNER_TIMING_H_

#include <cstdint>

#include "runtime/core/status.h"

namespace whittle::runner {

// Prints "median_ns N" for `iterations` calls of run(argument), after a
// warm-up. It stops, and prints nothing, if a call fails `status`.
void PrintMedianTime(void (*run)(const void* argument), const void* argument,
                     int64_t iterations, core::Status& status);

template <typename Run>
void PrintMedianTime(const Run& run, int64_t iterations, core::Status& status) {
  PrintMedianTime([](const void* self) { (*static_cast<const Run*>(self))(); },
                  &run, iterations, status);
}

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_TIMING_H_
