#include "runtime/kernels/elementwise/cast.h"

#include "runtime/kernels/support/half.h"

#define WHITTLE_HALVES(X, ...) \
  X(float16, Float16, __VA_ARGS__) X(bfloat16, BFloat16, __VA_ARGS__)

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {
namespace {

void Copy(const MapParams& params, Buffers buffers) {
  ForEachRun(params, buffers, nullptr);
}

}  // namespace

WHITTLE_KERNEL(copy, WHITTLE_UNTYPED, Copy)

WHITTLE_ELEMENT_KERNEL(widen, WHITTLE_NUMBERS_AND_BOOL, Widen)
WHITTLE_ELEMENT_KERNEL(widen, WHITTLE_HALVES, Widen)
WHITTLE_ELEMENT_KERNEL(from_int64, WHITTLE_NUMBERS_AND_BOOL, FromInt64)
WHITTLE_ELEMENT_KERNEL(from_int64, WHITTLE_HALVES, FromInt64)
WHITTLE_ELEMENT_KERNEL(from_float64, WHITTLE_NUMBERS_AND_BOOL, FromFloat64)
WHITTLE_ELEMENT_KERNEL(from_float64, WHITTLE_HALVES, FromFloat64)

}  // namespace whittle::kernels
