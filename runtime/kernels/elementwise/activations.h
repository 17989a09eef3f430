// The activation functions of torch.nn.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_

#include <cmath>
#include <numbers>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kRelu{"relu", kNumbers};
inline constexpr ElementKernel kAddRelu{"add_relu", kNumbers};
inline constexpr ElementKernel kHardsigmoid{"hardsigmoid", kFloats};
inline constexpr ElementKernel kHardswish{"hardswish", kFloats};
inline constexpr ElementKernel kSilu{"silu", kFloats};
inline constexpr ElementKernel kGelu{"gelu", kFloats};
inline constexpr ElementKernel kGeluTanh{"gelu_tanh", kFloats};
inline constexpr ElementKernel kMish{"mish", kFloats};
inline constexpr ElementKernel kLogSigmoid{"log_sigmoid", kFloats};
inline constexpr ElementKernel kElu{"elu", kFloats};
inline constexpr ElementKernel kLeakyRelu{"leaky_relu", kFloats};
inline constexpr ElementKernel kSoftplus{"softplus", kFloats};
inline constexpr ElementKernel kThreshold{"threshold", kNumbers};
inline constexpr ElementKernel kShrink{"shrink", kFloats};
inline constexpr ElementKernel kGlu{"glu", kFloats};

namespace element {

template <typename T>
T Relu(T x) {
  return Choose<T>(T{0} > x, 0, x);
}

template <typename T>
T AddRelu(T a, T b, T alpha) {
  const T sum = a + b * alpha;
  return Choose<T>(T{0} > sum, 0, sum);
}

template <typename T>
T Hardsigmoid(T x) {
  return Bounded<T>(x + 3, 0, 6) / 6;
}

template <typename T>
T Hardswish(T x) {
  return x * Bounded<T>(x + 3, 0, 6) / 6;
}

template <typename T>
T Silu(T x) {
  return x / (1 + FastExp(-x));
}

template <typename T>
T Gelu(T x) {
  return x * T{0.5} *
         (1 + FastErf(x * static_cast<T>(std::numbers::sqrt2 / 2)));
}

template <typename T>
T GeluTanh(T x) {
  // (1 + tanh(y)) / 2 is sigmoid(2 y).
  constexpr T kScale = std::numbers::sqrt2 * (2 * std::numbers::inv_sqrtpi);
  return x /
         (1 + FastExp(-kScale * (x + static_cast<T>(0.044715) * x * x * x)));
}

template <typename T>
T Mish(T x) {
  // tanh(log(1 + e)) is n / (n + 2), which is 1 long before n overflows.
  const T e = FastExp(Choose<T>(x > 40, 40, x));
  const T n = e * (e + 2);
  return x * (n / (n + 2));
}

template <typename T>
T LogSigmoid(T x) {
  return Smaller<T>(x, 0) - std::log1p(FastExp(-std::fabs(x)));
}

template <typename T>
T Elu(T x, T alpha, T scale, T input_scale) {
  return scale * Choose(x > 0, x, alpha * FastExpm1(x * input_scale));
}

template <typename T>
T LeakyRelu(T x, T slope) {
  return Choose(x > 0, x, x * slope);
}

template <typename T>
T Softplus(T x, T beta, T threshold) {
  return x * beta > threshold ? x : std::log1p(FastExp(x * beta)) / beta;
}

template <typename T>
T Threshold(T x, T threshold, T value) {
  return Choose(x <= threshold, value, x);
}

// Magnitudes up to `limit` become 0, and the others fall by `loss`.
template <typename T>
T Shrink(T x, T limit, T loss) {
  return Choose<T>(std::fabs(x) <= limit, 0, x - std::copysign(loss, x));
}

template <typename T>
T Glu(T x, T gate) {
  return x * FastSigmoid(gate);
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_
