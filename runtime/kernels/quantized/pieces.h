#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_PIECES_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_PIECES_H_

#include <cstdint>

#include "runtime/kernels/support/inner_loops.h"
#include "runtime/kernels/support/parallel.h"

namespace whittle::kernels {

// Shares an elementwise loop out between threads, as calls of visit(first,
// count). No two write to one cache line.
template <typename Visit>
void ForEachPiece(ThreadPool* threads, int64_t count, Visit visit) {
  static constexpr int64_t kPiece = 4096;
  struct Job {
    int64_t count;
    Visit visit;
  } job = {count, visit};
  ParallelFor(
      threads, DivideUp(count, kPiece), 4 * count,
      [](const void* context, int64_t begin, int64_t end, int /*thread*/) {
        const Job& own = *static_cast<const Job*>(context);
        own.visit(begin * kPiece,
                  Least(end * kPiece, own.count) - begin * kPiece);
      },
      &job);
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_PIECES_H_
