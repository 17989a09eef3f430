#include "runtime/kernels/support/parallel.h"

namespace whittle::kernels {

void ParallelFor(ThreadPool* threads, int64_t count, int64_t cost,
                 RangeFunction function, const void* job) {
  constexpr int64_t kLeastCost = 1 << 18;
  if (threads == nullptr || cost < kLeastCost)
    return function(job, 0, count, 0);
  // Threads take pieces as they go, since cores are seldom equally fast.
  constexpr int64_t kPiecesPerThread = 8;
  struct Shares {
    int64_t count;
    int64_t piece;
    RangeFunction function;
    const void* job;
    intptr_t next;  // A 32-bit CPU has no wider atomics.
  } shares = {count, count / (kPiecesPerThread * threads->size) + 1, function,
              job, 0};
  threads->run(
      threads,
      [](void* argument, int thread) {
        auto& [count, piece, function, job, next] =
            *static_cast<Shares*>(argument);
        while (true) {
          const int64_t begin =
              __atomic_fetch_add(&next, piece, __ATOMIC_RELAXED);
          if (begin >= count) return;
          function(job, begin, begin + piece < count ? begin + piece : count,
                   thread);
        }
      },
      &shares);
}

}  // namespace whittle::kernels
