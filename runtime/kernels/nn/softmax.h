// Softmax over dense rows. The output must not be the input.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_SOFTMAX_H_
#define WHITTLE_RUNTIME_KERNELS_NN_SOFTMAX_H_

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

enum class SoftmaxKind : int64_t {
  kPlain,
  kLog,
  kSafe,  // A row that is all minus infinity gives zeros, not NaN.
};

struct SoftmaxParams {
  int64_t rows;
  int64_t length;
  SoftmaxKind kind;
};

inline constexpr Kernel<SoftmaxParams> kSoftmax{"softmax", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_SOFTMAX_H_
