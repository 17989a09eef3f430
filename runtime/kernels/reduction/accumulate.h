// Folds elements into totals, many side by side so that the loop vectorises
// without reordering any one total.
//
// A Fold has the types In and Total, an identity kStart, and the functions
// Term(element) and Join(total, total).

#ifndef WHITTLE_RUNTIME_KERNELS_REDUCTION_ACCUMULATE_H_
#define WHITTLE_RUNTIME_KERNELS_REDUCTION_ACCUMULATE_H_

#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/lanes.h"
#include "runtime/kernels/support/vectorised.h"
#include "runtime/platform/wide_float.h"

namespace whittle::kernels {

// What sums and products of T are kept in.
template <typename T>
using Wide = std::conditional_t<std::is_floating_point_v<T>,
                                platform::WideFloat<T>, int64_t>;

template <typename T>
struct SumFold {
  using In = T;
  using Total = Wide<T>;
  static constexpr Total kStart = 0;
  static Total Term(T x) { return x; }
  static Total Join(Total a, Total b) { return a + b; }
};

template <typename T>
struct ProductFold : SumFold<T> {
  static constexpr Wide<T> kStart = 1;
  static Wide<T> Join(Wide<T> a, Wide<T> b) { return a * b; }
};

template <typename T>
struct MaxFold {
  using In = T;
  using Total = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kStart =
      Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  static T Term(T x) { return x; }
  static T Join(T a, T b) { return Larger(a, b); }
};

template <typename T>
struct MinFold : MaxFold<T> {
  using Limits = std::numeric_limits<T>;
  static constexpr T kStart =
      Limits::has_infinity ? Limits::infinity() : Limits::max();
  static T Join(T a, T b) { return Smaller(a, b); }
};

template <typename Fold>
[[gnu::always_inline]] inline void FoldColumnsLoop(
    const typename Fold::In* __restrict in, int64_t rows, int64_t stride,
    int64_t width, typename Fold::Total* __restrict totals) {
  WHITTLE_PLAIN_LOOP
  for (int64_t i = 0; i < width; ++i) totals[i] = Fold::kStart;
  for (; rows > 0; --rows, in += stride) {
    WHITTLE_SIMD_LOOP
    for (int64_t i = 0; i < width; ++i)
      totals[i] = Fold::Join(totals[i], Fold::Term(in[i]));
  }
}

// Sets `width` totals, each from a column of `rows` rows that are `stride`
// apart.
template <typename Fold>
using FoldColumns = void (*)(const typename Fold::In* in, int64_t rows,
                             int64_t stride, int64_t width,
                             typename Fold::Total* totals);

template <typename Fold, Cpu kCpu = Cpu::kPlain>
inline constexpr FoldColumns<Fold> kFoldColumns =
    // NOLINTNEXTLINE(google-readability-casting)
    kVectorised<kCpu, FoldColumnsLoop<Fold>>;

template <typename Fold>
typename Fold::Total FoldRow(const typename Fold::In* in, int64_t length,
                             FoldColumns<Fold> fold_columns) {
  constexpr int64_t kWidth = 16;
  typename Fold::Total total = Fold::kStart;
  if constexpr (!platform::kHasDouble) {
    // A float32 total would lose the digits of a long row.
    constexpr int64_t kPart = 2048;
    for (; length > kPart; length -= kPart, in += kPart)
      total = Fold::Join(total, FoldRow<Fold>(in, kPart, fold_columns));
  }
  int64_t done = 0;
  if (length >= 3 * kWidth) {
    typename Fold::Total totals[kWidth];
    fold_columns(in, length / kWidth, kWidth, kWidth, totals);
    WHITTLE_PLAIN_LOOP
    for (auto part : totals) total = Fold::Join(total, part);
    done = length / kWidth * kWidth;
  }
  WHITTLE_PLAIN_LOOP
  for (; done < length; ++done) total = Fold::Join(total, Fold::Term(in[done]));
  return total;
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_REDUCTION_ACCUMULATE_H_
