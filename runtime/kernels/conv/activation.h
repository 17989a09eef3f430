// The activations that a packed layer applies to its outputs while they are in
// the cache.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_ACTIVATION_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_ACTIVATION_H_

#include <cstdint>

#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

// Optimised files hold these numbers, so they must never change.
enum class Activation : int64_t {
  kSilu,
  kHardswish,
  kSigmoid,
  kHardsigmoid,
  kGelu,
  kGeluTanh,
};
inline constexpr int64_t kActivationCount = 6;

// Changes `rows` by `columns` elements in place.
template <Cpu kCpu>
void Activate(Activation activation, float* data, int64_t rows, int64_t columns,
              int64_t row_stride);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_ACTIVATION_H_
