#include "runtime/kernels/tensor/ranges.h"

#include <cmath>
#include <numbers>
#include <type_traits>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

template <typename T>
void Arange(const ArangeParams& params, Buffers buffers) {
  T* const out = buffers.at<T>(0);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < params.count; ++i) {
    if constexpr (std::is_integral_v<T>) {
      out[i] = static_cast<T>(params.integer_start + params.integer_step * i);
    } else {
      out[i] = static_cast<T>(params.start + params.step * i);
    }
  }
}

// Each half counts from its own end, so that both ends are exact.
[[gnu::noinline]] double SpacedPoint(const SpacingParams& params, int64_t i) {
  if (i == 0) return params.start;
  const int64_t last = params.count - 1;
  const double step = (params.end - params.start) / last;
  return i < params.count / 2 ? params.start + step * i
                              : params.end - step * (last - i);
}

template <typename T, bool Exponential>
void Spaced(const SpacingParams& params, Buffers buffers) {
  for (int64_t i = 0; i < params.count; ++i) {
    double value = SpacedPoint(params, i);
    if constexpr (Exponential) value = std::pow(params.base, value);
    if constexpr (std::is_integral_v<T>) {
      buffers.at<T>(0)[i] = static_cast<T>(
          std::fabs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN);
    } else {
      buffers.at<T>(0)[i] = static_cast<T>(value);
    }
  }
}

template <typename T>
void CosineWindow(const CosineWindowParams& params, Buffers buffers) {
  const double step = 2 * std::numbers::pi / params.period;
  for (int64_t i = 0; i < params.count; ++i) {
    buffers.at<T>(0)[i] =
        params.count == 1
            ? 1
            : static_cast<T>(params.alpha - params.beta * std::cos(step * i));
  }
}

}  // namespace

WHITTLE_KERNEL(arange, WHITTLE_NUMBERS, Arange<T>)
WHITTLE_KERNEL(linspace, WHITTLE_NUMBERS, Spaced<T, false>)
WHITTLE_KERNEL(logspace, WHITTLE_NUMBERS, Spaced<T, true>)
WHITTLE_KERNEL(cosine_window, WHITTLE_FLOATS, CosineWindow<T>)

}  // namespace whittle::kernels
