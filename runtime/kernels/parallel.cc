#include "runtime/kernels/parallel.h"

namespace whittle::kernels {

void ParallelFor(ThreadPool* threads, int64_t count, int64_t cost,
                 RangeFunction function, const void* job) {
  constexpr int64_t kLeastCost = 1 << 18;
  if (threads == nullptr || cost < kLeastCost)
    return function(job, 0, count, 0);
  struct Shares {
    int64_t count;
    int64_t parts;
    RangeFunction function;
    const void* job;
  } shares = {count, threads->size, function, job};
  threads->run(
      threads,
      [](void* argument, int thread) {
        const auto [count, parts, function, job] =
            *static_cast<Shares*>(argument);
        const int64_t begin = count * thread / parts;
        const int64_t end = count * (thread + 1) / parts;
        if (begin < end) function(job, begin, end, thread);
      },
      &shares);
}

}  // namespace whittle::kernels
