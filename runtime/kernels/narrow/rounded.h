// Linear layers on integer weights that round their input to int8, and multiply
// bytes. Each block of a row has its own scale, since a language model's rows
// have a few elements that are thousands of times larger than the rest.

#ifndef WHITTLE_RUNTIME_KERNELS_NARROW_ROUNDED_H_
#define WHITTLE_RUNTIME_KERNELS_NARROW_ROUNDED_H_

#include <cstdint>

#include "runtime/kernels/narrow/layers.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {

struct RoundedBlock {
  int8_t integers[kNarrowBlock];  // From -127 to 127.
  float scale;
  // What takes the offset of the stored weights out of a sum of products.
  int32_t correction;
};

// In float32 elements.
inline int64_t RoundedScratchSize(const NarrowLinearParams& params) {
  return params.rows * (params.weights.stored_depth / kNarrowBlock) *
         int64_t{sizeof(RoundedBlock) / sizeof(float)};
}

// They have the buffers of kNarrowLinear, but take no zero points. int8 has one
// group in a row, and the groups of int4 are whole blocks.
inline constexpr Kernel<NarrowLinearParams> kRoundedInt8Linear{
    "rounded_int8_linear", kUntyped};
inline constexpr Kernel<NarrowLinearParams> kRoundedInt4Linear{
    "rounded_int4_linear", kUntyped};

}  // namespace whittle::kernels

// The features that they have variants for.
#define WHITTLE_ROUNDED_CPUS(X, ...) \
  WHITTLE_AVX2(X, __VA_ARGS__)       \
  WHITTLE_AVX_VNNI(X, __VA_ARGS__)   \
  WHITTLE_AVX512_VNNI(X, __VA_ARGS__) WHITTLE_DOTPROD(X, __VA_ARGS__)

#endif  // WHITTLE_RUNTIME_KERNELS_NARROW_ROUNDED_H_
