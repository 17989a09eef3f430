// The two 16-bit floats, as storage. Arithmetic is done in float32.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_HALF_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_HALF_H_

#include <bit>
#include <cstdint>

namespace whittle::kernels {

struct Float16 {
  uint16_t bits;

  // Rounds to the nearest, ties to even.
  static Float16 From(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const uint32_t sign = (word >> 16) & 0x8000;
    const uint32_t magnitude = word & 0x7FFFFFFF;
    uint32_t half = 0;
    if (magnitude >= 0x47800000) {  // 2^16 and above, or NaN.
      half = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;
    } else if (magnitude < 0x38800000) {
      // Below 2^-14: adding 0.5 makes the hardware round to a multiple of
      // 2^-24.
      half = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) -
             0x3F000000;
    } else {
      half = (magnitude - 0x38000000 + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    }
    return {static_cast<uint16_t>(sign | half)};
  }

  float ToFloat() const {
    const uint32_t magnitude = (bits & 0x7FFFU) << 13;
    // Multiplying by 2^112 corrects the exponent's bias, of subnormal numbers
    // too.
    const uint32_t word = magnitude >= 0x0F800000
                              ? magnitude | 0x7F800000
                              : std::bit_cast<uint32_t>(
                                    std::bit_cast<float>(magnitude) * 0x1p112F);
    return std::bit_cast<float>(word | (bits & 0x8000U) << 16);
  }
};

struct BFloat16 {
  uint16_t bits;

  // Rounds to the nearest, ties to even.
  static BFloat16 From(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    if ((word & 0x7FFFFFFF) > 0x7F800000) return {0x7FC0};
    return {static_cast<uint16_t>((word + 0x7FFF + ((word >> 16) & 1)) >> 16)};
  }

  float ToFloat() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_HALF_H_
