#include "runtime/kernels/nn/softmax.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/reduction/accumulate.h"

namespace whittle::kernels {
namespace {

template <typename T>
[[gnu::always_inline]] inline void SoftmaxRow(const T* __restrict in,
                                              T* __restrict out, int64_t length,
                                              SoftmaxKind kind) {
  T peak = FoldRow<MaxFold<T>>(in, length);
  const bool masked = kind == SoftmaxKind::kSafe && peak == -HUGE_VAL;
  if (masked) peak = 0;
  WHITTLE_SIMD_LOOP
  for (int64_t i = 0; i < length; ++i) out[i] = FastExp(in[i] - peak);
  if (masked) return;
  const double total = FoldRow<SumFold<T>>(out, length);
  if (kind == SoftmaxKind::kLog) {
    const T log_total = std::log(total);
    WHITTLE_SIMD_LOOP
    for (int64_t i = 0; i < length; ++i) out[i] = in[i] - peak - log_total;
  } else {
    const T scale = 1 / total;
    WHITTLE_SIMD_LOOP
    for (int64_t i = 0; i < length; ++i) out[i] *= scale;
  }
}

template <typename T>
void Softmax(const SoftmaxParams& params, Buffers buffers) {
  for (int64_t row = 0; row < params.rows; ++row) {
    const int64_t start = row * params.length;
    Vectorised<kIsHot<T>, SoftmaxRow<T>>(buffers.at<T>(1) + start,
                                         buffers.at<T>(0) + start,
                                         params.length, params.kind);
  }
}

}  // namespace

WHITTLE_KERNEL(softmax, WHITTLE_FLOATS, Softmax<T>)

}  // namespace whittle::kernels
