// What the kernels that work along a dimension share.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_LANES_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_LANES_H_

#include <cstdint>

// Keeps the next loop small where speed does not repay the bytes.
#if defined(__clang__)
#define WHITTLE_PLAIN_LOOP \
  _Pragma("clang loop vectorize(disable) unroll(disable)")
#define WHITTLE_SIMD_LOOP \
  _Pragma("clang loop interleave_count(1) unroll(disable)")
#else
#define WHITTLE_PLAIN_LOOP
#define WHITTLE_SIMD_LOOP _Pragma("GCC ivdep")
#endif

namespace whittle::kernels {

// A dense tensor seen as [outer, length, inner]. A lane is the `length`
// elements, `inner` apart, that share the other two indices.
struct Lanes {
  int64_t outer;
  int64_t length;
  int64_t inner;

  int64_t count() const { return outer * inner; }
  // Where a lane starts in a tensor whose lanes have that length.
  int64_t Start(int64_t lane, int64_t lane_length) const {
    return lane / inner * lane_length * inner + lane % inner;
  }
  int64_t Start(int64_t lane) const { return Start(lane, length); }
};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_LANES_H_
