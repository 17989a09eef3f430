#include "runtime/kernels/nn/softmax.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/reduction/accumulate.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

template <typename T, Cpu kCpu>
[[gnu::always_inline]] inline void SoftmaxRow(const T* __restrict in,
                                              T* __restrict out, int64_t length,
                                              SoftmaxKind kind) {
  T peak = FoldRow<MaxFold<T>>(in, length, kFoldColumns<MaxFold<T>, kCpu>);
  const bool masked = kind == SoftmaxKind::kSafe && peak == -HUGE_VAL;
  if (masked) peak = 0;
  WHITTLE_SIMD_LOOP
  for (int64_t i = 0; i < length; ++i) out[i] = FastExp(in[i] - peak);
  if (masked) return;
  const double total =
      FoldRow<SumFold<T>>(out, length, kFoldColumns<SumFold<T>, kCpu>);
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
[[gnu::noinline]] void Softmax(const SoftmaxParams& params, Buffers buffers,
                               void (*softmax_row)(const T*, T*, int64_t,
                                                   SoftmaxKind)) {
  ForEachRange(buffers.threads(), params.rows, 16 * params.rows * params.length,
               [&](int64_t row, int64_t end) {
                 for (; row < end; ++row) {
                   const int64_t start = row * params.length;
                   softmax_row(buffers.at<T>(1) + start,
                               buffers.at<T>(0) + start, params.length,
                               params.kind);
                 }
               });
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(softmax, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             Softmax<T>, kVectorised<kCpu, SoftmaxRow<T, kCpu>>)

}  // namespace whittle::kernels
