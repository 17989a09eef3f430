#include "runtime/kernels/quantized/integer_weights.h"

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

void DequantizeGroups(const DequantizeGroupsParams& params, Buffers buffers) {
  float* reals = buffers.at<float>(0);
  const int8_t* bytes = buffers.at<int8_t>(1);
  const int8_t* const zero_points = buffers.at<int8_t>(3);
  const int64_t count = params.group_bytes;
  for (int64_t group = 0; group < params.groups; ++group, bytes += count) {
    const float scale = buffers.at<float>(2)[group];
    const int zero = zero_points != nullptr ? zero_points[group] : 0;
    if (params.bits == 8) {
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < count; ++i)
        reals[i] = static_cast<float>(bytes[i] - zero) * scale;
      reals += count;
      continue;
    }
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < count; ++i) {
      const int low = ((bytes[i] & 15) ^ 8) - 8;
      reals[2 * i] = static_cast<float>(low - zero) * scale;
      reals[2 * i + 1] = static_cast<float>((bytes[i] >> 4) - zero) * scale;
    }
    reals += 2 * count;
  }
}

void ByteProduct(const ByteProductParams& params, Buffers buffers) {
  // Flipping this bit and subtracting it extends a byte's sign.
  const int sign = params.is_left_signed ? 128 : 0;
  // Each row of the weight is read once, while the input stays in the cache.
  for (int64_t column = 0; column < params.columns; ++column) {
    const int8_t* const right = buffers.at<int8_t>(2) + column * params.depth;
    for (int64_t row = 0; row < params.rows; ++row) {
      const uint8_t* const left = buffers.at<uint8_t>(1) + row * params.depth;
      uint32_t sum = 0;
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < params.depth; ++i)
        sum += static_cast<int16_t>((left[i] ^ sign) - sign) * right[i];
      buffers.at<uint32_t>(0)[row * params.columns + column] = sum;
    }
  }
}

}  // namespace

WHITTLE_KERNEL(dequantize_groups, WHITTLE_FLOAT32, DequantizeGroups)
WHITTLE_KERNEL(byte_product, WHITTLE_UNTYPED, ByteProduct)

}  // namespace whittle::kernels
