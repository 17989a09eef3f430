#ifndef WHITTLE_RUNTIME_PLATFORM_WIDE_FLOAT_H_
#define WHITTLE_RUNTIME_PLATFORM_WIDE_FLOAT_H_

#include <type_traits>

namespace whittle::platform {

// Whether the CPU itself computes in double. Bit 3 of ARM's macro says so.
#if (defined(__arm__) && (!defined(__ARM_FP) || (__ARM_FP & 8) == 0)) || \
    (defined(__riscv) && !defined(__riscv_d))
inline constexpr bool kHasDouble = false;
#else
inline constexpr bool kHasDouble = true;
#endif

// What a sum of many T is kept in: double, unless each step would be a call.
template <typename T>
using WideFloat =
    std::conditional_t<std::is_same_v<T, float> && !kHasDouble, float, double>;

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_WIDE_FLOAT_H_
