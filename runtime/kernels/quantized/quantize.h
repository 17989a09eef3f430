// Between real values and the integers that stand for them, on dense data.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZE_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZE_H_

#include <bit>
#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

enum class IntegerType : int32_t { kUInt8, kInt8, kInt32 };

constexpr int32_t LeastOf(IntegerType type) {
  if (type == IntegerType::kInt32) return INT32_MIN;
  return type == IntegerType::kInt8 ? INT8_MIN : 0;
}
constexpr int32_t GreatestOf(IntegerType type) {
  return type == IntegerType::kInt32 ? INT32_MAX : LeastOf(type) + UINT8_MAX;
}

// How far an 8-bit element is from its zero point, in one form for both signs.
class Steps {
 public:
  Steps(IntegerType type, int32_t zero_point)
      : flip_(-LeastOf(type)), zero_(zero_point + flip_) {}
  int32_t operator()(uint8_t byte) const { return (byte ^ flip_) - zero_; }

 private:
  int32_t flip_;
  int32_t zero_;
};

// Clamps to bounds of less than 2^22, and rounds to the nearest, ties to even.
// NaN gives `low`.
[[gnu::always_inline]] inline int32_t RoundWithin(float x, float low,
                                                  float high) {
  constexpr float kNoFraction = 0x1.8p23F;
  x = x > low ? x : low;
  x = x < high ? x : high;
  return std::bit_cast<int32_t>(x + kNoFraction) -
         std::bit_cast<int32_t>(kNoFraction);
}

struct QuantizeParams {
  int64_t count;
  float factor;
  int32_t zero_point;
  IntegerType type;
  int32_t least;  // For kQuantize: the zero point itself makes a ReLU.
};

// integer = round(real * factor) + zero_point. Buffers: output; input.
inline constexpr Kernel<QuantizeParams> kQuantize{"quantize", kUntyped};
// real = (integer - zero_point) * factor. Buffers: output; input.
inline constexpr Kernel<QuantizeParams> kDequantize{"dequantize", kUntyped};

// The scale and zero point of each channel of a tensor.
struct ChannelScheme {
  enum Vectors : int32_t {
    kNone,          // All channels have the two below.
    kDoubleAndInt,  // Two buffers have float64 scales and int64 zero points.
    kFloats,        // Both buffers are float32.
  };

  float ScaleAt(const void* scales, int64_t channel) const {
    if (vectors == kNone) return scale;
    return vectors == kFloats ? static_cast<const float*>(scales)[channel]
                              : static_cast<float>(static_cast<const double*>(
                                    scales)[channel]);
  }
  float ZeroPointAt(const void* zero_points, int64_t channel) const {
    if (vectors == kNone) return zero_point;
    return vectors == kFloats ? static_cast<const float*>(zero_points)[channel]
                              : static_cast<float>(static_cast<const int64_t*>(
                                    zero_points)[channel]);
  }

  Vectors vectors;
  float scale;
  float zero_point;
};

struct ChannelQuantizeParams {
  Lanes lanes;  // They run along the channels.
  ChannelScheme scheme;
  IntegerType type;
};

// Buffers: output; input, scales, zero points.
inline constexpr Kernel<ChannelQuantizeParams> kQuantizeChannels{
    "quantize_channels", kUntyped};
inline constexpr Kernel<ChannelQuantizeParams> kDequantizeChannels{
    "dequantize_channels", kUntyped};

// QNNPACK's sum of two uint8 tensors, in fixed point:
// round((a * a_factor + b * b_factor + offset) / 2^shift), ties away from zero.
struct QuantizedAddParams {
  int64_t count;
  int32_t a_factor;
  int32_t b_factor;
  int32_t offset;
  int32_t shift;
  int32_t zero_point;
  int32_t least;
};

// Buffers: output; a, b.
inline constexpr Kernel<QuantizedAddParams> kQuantizedAdd{"quantized_add",
                                                          kUntyped};

// Rounds float32 to the nearest finite float16 value. Buffers: output; input.
inline constexpr Kernel<int64_t> kRoundToHalf{"round_to_half", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZE_H_
