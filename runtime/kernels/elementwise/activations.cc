#include "runtime/kernels/elementwise/activations.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {

WHITTLE_MAP_KERNEL(relu, WHITTLE_NUMBERS,
                   [](T x) -> T { return Choose<T>(T{0} > x, 0, x); })
WHITTLE_MAP_KERNEL(add_relu, WHITTLE_NUMBERS, [](T a, T b, T alpha) -> T {
  const T sum = a + b * alpha;
  return Choose<T>(T{0} > sum, 0, sum);
})
WHITTLE_MAP_KERNEL(hardsigmoid, WHITTLE_FLOATS,
                   [](T x) -> T { return Bounded<T>(x + 3, 0, 6) / 6; })
WHITTLE_MAP_KERNEL(hardswish, WHITTLE_FLOATS,
                   [](T x) -> T { return x * Bounded<T>(x + 3, 0, 6) / 6; })
WHITTLE_MAP_KERNEL(silu, WHITTLE_FLOATS,
                   [](T x) -> T { return x / (1 + FastExp(-x)); })
WHITTLE_MAP_KERNEL(gelu, WHITTLE_FLOATS, [](T x) -> T {
  return x * T{0.5} * (1 + FastErf(x * static_cast<T>(M_SQRT1_2)));
})
WHITTLE_MAP_KERNEL(gelu_tanh, WHITTLE_FLOATS, [](T x) -> T {
  // (1 + tanh(y)) / 2 is sigmoid(2 y).
  constexpr T kScale = M_SQRT2 * M_2_SQRTPI;
  return x /
         (1 + FastExp(-kScale * (x + static_cast<T>(0.044715) * x * x * x)));
})
WHITTLE_MAP_KERNEL(mish, WHITTLE_FLOATS, [](T x) -> T {
  // tanh(log(1 + e)) is n / (n + 2), which is 1 long before n overflows.
  const T e = FastExp(Choose<T>(x > 40, 40, x));
  const T n = e * (e + 2);
  return x * (n / (n + 2));
})
WHITTLE_MAP_KERNEL(log_sigmoid, WHITTLE_FLOATS, [](T x) -> T {
  return Smaller<T>(x, 0) - std::log1p(FastExp(-std::fabs(x)));
})
WHITTLE_MAP_KERNEL(elu, WHITTLE_FLOATS,
                   [](T x, T alpha, T scale, T input_scale) -> T {
                     return scale * Choose(x > 0, x,
                                           alpha * FastExpm1(x * input_scale));
                   })
WHITTLE_MAP_KERNEL(leaky_relu, WHITTLE_FLOATS, [](T x, T slope) -> T {
  return Choose(x > 0, x, x * slope);
})
WHITTLE_MAP_KERNEL(softplus, WHITTLE_FLOATS, [](T x, T beta, T threshold) -> T {
  return x * beta > threshold ? x : std::log1p(FastExp(x * beta)) / beta;
})
WHITTLE_MAP_KERNEL(threshold, WHITTLE_NUMBERS,
                   [](T x, T threshold, T value) -> T {
                     return Choose(x <= threshold, value, x);
                   })
WHITTLE_MAP_KERNEL(shrink, WHITTLE_FLOATS, [](T x, T limit, T loss) -> T {
  return Choose<T>(std::fabs(x) <= limit, 0, x - std::copysign(loss, x));
})
WHITTLE_MAP_KERNEL(glu, WHITTLE_FLOATS,
                   [](T x, T gate) -> T { return x * FastSigmoid(gate); })

}  // namespace whittle::kernels
