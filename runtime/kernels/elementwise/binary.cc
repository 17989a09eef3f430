#include "runtime/kernels/elementwise/binary.h"

#include <cmath>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {
namespace {

// Dividing by 0 traps, and so does dividing the lowest integer by -1.
template <typename T>
bool MayTrap(T divisor) {
  return divisor == 0 || (std::is_signed_v<T> && divisor == static_cast<T>(-1));
}

template <typename T>
T Quotient(T a, T b) {
  return MayTrap(b) ? -a : a / b;
}

// With the sign of `a`.
template <typename T>
T Rest(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return MayTrap(b) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

// Whether rounding the quotient towards zero went up.
template <typename T>
bool RoundedUp(T rest, T b) {
  return rest != 0 && (rest > 0) != (b > 0);
}

// With the sign of `b`.
template <typename T>
T FloorRest(T a, T b) {
  const T rest = Rest(a, b);
  return RoundedUp(rest, b) ? rest + b : rest;
}

// Python's //. For floats, floor(a / b) can be one too high.
template <typename T>
T FloorQuotient(T a, T b) {
  const T rest = Rest(a, b);
  const T excess = RoundedUp(rest, b) ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return Quotient(a, b) - excess;
  } else {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - excess;
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  }
}

int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power *= base;
    base *= base;
  }
  return power;
}

}  // namespace

WHITTLE_MAP_KERNEL(div_trunc, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return std::trunc(a / b); })
WHITTLE_MAP_KERNEL(div_trunc, WHITTLE_INTEGERS,
                   [](T a, T b) { return Checked<T>{Quotient(a, b), b != 0}; })
WHITTLE_MAP_KERNEL(div_floor, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return FloorQuotient(a, b); })
WHITTLE_MAP_KERNEL(div_floor, WHITTLE_INTEGERS, [](T a, T b) {
  return Checked<T>{FloorQuotient(a, b), b != 0};
})
WHITTLE_MAP_KERNEL(fmod, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return Rest(a, b); })
WHITTLE_MAP_KERNEL(fmod, WHITTLE_INTEGERS,
                   [](T a, T b) { return Checked<T>{Rest(a, b), b != 0}; })
WHITTLE_MAP_KERNEL(remainder, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return FloorRest(a, b); })
WHITTLE_MAP_KERNEL(remainder, WHITTLE_INTEGERS,
                   [](T a, T b) { return Checked<T>{FloorRest(a, b), b != 0}; })
WHITTLE_MAP_KERNEL(pow, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return std::pow(a, b); })
WHITTLE_MAP_KERNEL(pow, WHITTLE_INTEGERS,
                   [](T a, T b) -> T { return IntegerPower(a, b); })
WHITTLE_MAP_KERNEL(atan2, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return std::atan2(a, b); })
WHITTLE_MAP_KERNEL(hypot, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return std::hypot(a, b); })
WHITTLE_MAP_KERNEL(copysign, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return std::copysign(a, b); })
WHITTLE_MAP_KERNEL(xlogy, WHITTLE_FLOATS, [](T a, T b) -> T {
  return a == 0 && !IsNan(b) ? 0 : a * std::log(b);
})
WHITTLE_MAP_KERNEL(logaddexp, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return LogAddExp(a, b); })
WHITTLE_MAP_KERNEL(lerp, WHITTLE_FLOATS, [](T a, T b, T weight) -> T {
  return Choose(std::fabs(weight) < T{0.5}, a + weight * (b - a),
                b - (b - a) * (1 - weight));
})
WHITTLE_MAP_KERNEL(addcmul, WHITTLE_NUMBERS, [](T a, T b, T c, T scale) -> T {
  return a + scale * b * c;
})
WHITTLE_MAP_KERNEL(addcdiv, WHITTLE_FLOATS, [](T a, T b, T c, T scale) -> T {
  return a + scale * b / c;
})

}  // namespace whittle::kernels
