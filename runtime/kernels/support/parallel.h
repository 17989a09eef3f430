#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_PARALLEL_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_PARALLEL_H_

#include <cstdint>

#include "runtime/base/thread_pool.h"

namespace whittle::kernels {

// Does the items [begin, end). No two calls at once have the same `thread`.
using RangeFunction = void (*)(const void* job, int64_t begin, int64_t end,
                               int thread);

// Shares `count` items out between the threads, which may be null. `cost` is
// about the multiplications in all; too few are not worth waking a thread for.
void ParallelFor(ThreadPool* threads, int64_t count, int64_t cost,
                 RangeFunction function, const void* job);

// The same for body(begin, end).
template <typename Body>
void ForEachRange(ThreadPool* threads, int64_t count, int64_t cost,
                  const Body& body) {
  ParallelFor(
      threads, count, cost,
      [](const void* job, int64_t begin, int64_t end, int /*thread*/) {
        (*static_cast<const Body*>(job))(begin, end);
      },
      &body);
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_PARALLEL_H_
