// Kernels for weights that are plain tensors of integers, used in place.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_WEIGHTS_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_WEIGHTS_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct DequantizeGroupsParams {
  int64_t groups;
  int64_t group_bytes;
  int32_t bits;  // 8, or 4 for two signed integers in a byte, the low first.
};

// Buffers: the reals; the integers, a scale for each group, and optionally an
// int8 zero point for each. A real is (integer - zero point) * scale.
inline constexpr Kernel<DequantizeGroupsParams> kDequantizeGroups{
    "dequantize_groups", kFloat32};

struct ByteProductParams {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  bool is_left_signed;
};

// Buffers: int32 [rows, columns]; int8 or uint8 [rows, depth], and int8
// [columns, depth]. A sum that overflows wraps around.
inline constexpr Kernel<ByteProductParams> kByteProduct{"byte_product",
                                                        kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_WEIGHTS_H_
