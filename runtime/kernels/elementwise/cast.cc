#include "runtime/kernels/elementwise/cast.h"

#include <type_traits>

#include "runtime/kernels/support/half.h"

#define WHITTLE_HALVES(X, ...) \
  X(float16, Float16, __VA_ARGS__) X(bfloat16, BFloat16, __VA_ARGS__)

namespace whittle::kernels {
namespace {

void Copy(const MapParams& params, Buffers buffers) {
  ForEachRun(params, buffers, nullptr);
}

// What x86 gives for NaN and for numbers out of range, without undefined
// behaviour.
int64_t Truncate(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value)
                                            : INT64_MIN;
}

}  // namespace

WHITTLE_KERNEL(copy, WHITTLE_UNTYPED, Copy)

// NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here.
WHITTLE_MAP_KERNEL(widen, WHITTLE_INTEGERS, [](T x) -> int64_t { return x; })
WHITTLE_MAP_KERNEL(widen, WHITTLE_BOOL,
                   [](uint8_t x) -> int64_t { return x != 0; })
WHITTLE_MAP_KERNEL(widen, WHITTLE_FLOATS, [](T x) -> double { return x; })
WHITTLE_MAP_KERNEL(widen, WHITTLE_HALVES,
                   [](T x) -> double { return x.ToFloat(); })

WHITTLE_MAP_KERNEL(from_int64, WHITTLE_NUMBERS_AND_BOOL,
                   [](int64_t x) { return static_cast<T>(x); })
WHITTLE_MAP_KERNEL(from_int64, WHITTLE_HALVES,
                   [](int64_t x) { return T::From(static_cast<float>(x)); })

WHITTLE_MAP_KERNEL(from_float64, WHITTLE_INTEGERS,
                   [](double x) { return static_cast<T>(Truncate(x)); })
WHITTLE_MAP_KERNEL(from_float64, WHITTLE_BOOL, [](double x) { return x != 0; })
WHITTLE_MAP_KERNEL(from_float64, WHITTLE_FLOATS,
                   [](double x) { return static_cast<T>(x); })
WHITTLE_MAP_KERNEL(from_float64, WHITTLE_HALVES,
                   [](double x) { return T::From(static_cast<float>(x)); })

}  // namespace whittle::kernels
