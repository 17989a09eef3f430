#include "runtime/kernels/quantized/quantize.h"

#include <cmath>

#include "runtime/kernels/quantized/pieces.h"
#include "runtime/kernels/support/half.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

// The slow path, for any type. NaN gives `least`.
[[gnu::noinline]] void StoreRounded(float steps, double zero_point,
                                    int32_t least, IntegerType type, void* out,
                                    int64_t index) {
  double value = std::nearbyint(steps) + zero_point;
  value = value > least ? value : least;
  value = value < GreatestOf(type) ? value : GreatestOf(type);
  const auto integer = static_cast<int32_t>(value);
  if (type == IntegerType::kInt32) {
    static_cast<int32_t*>(out)[index] = integer;
  } else {
    static_cast<uint8_t*>(out)[index] = static_cast<uint8_t>(integer);
  }
}

void Quantize(const QuantizeParams& params, Buffers buffers) {
  const auto [count, factor, zero_point, type, least] = params;
  const float* const in = buffers.at<float>(1);
  uint8_t* const out = buffers.at<uint8_t>(0);
  if (type == IntegerType::kInt32) {
    for (int64_t i = 0; i < count; ++i)
      StoreRounded(in[i] * factor, zero_point, least, type, out, i);
    return;
  }
  const auto low = static_cast<float>(least - zero_point);
  const auto high = static_cast<float>(GreatestOf(type) - zero_point);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i)
    out[i] = RoundWithin(in[i] * factor, low, high) + zero_point;
}

void Dequantize(const QuantizeParams& params, Buffers buffers) {
  const auto [count, factor, zero_point, type, least] = params;
  float* const out = buffers.at<float>(0);
  if (type == IntegerType::kInt32) {
    const int32_t* const in = buffers.at<int32_t>(1);
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < count; ++i)
      out[i] = static_cast<float>(int64_t{in[i]} - zero_point) * factor;
    return;
  }
  const uint8_t* const in = buffers.at<uint8_t>(1);
  const Steps steps(type, zero_point);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i)
    out[i] = static_cast<float>(steps(in[i])) * factor;
}

// Calls visit(index, scale, zero_point) for each element.
template <typename Visit>
void ForEachElement(const ChannelQuantizeParams& params, Buffers buffers,
                    Visit visit) {
  const Lanes& lanes = params.lanes;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < lanes.count() * lanes.length; ++i) {
    const int64_t channel = i / lanes.inner % lanes.length;
    visit(i, params.scheme.ScaleAt(buffers.at<void>(2), channel),
          params.scheme.ZeroPointAt(buffers.at<void>(3), channel));
  }
}

void QuantizeChannels(const ChannelQuantizeParams& params, Buffers buffers) {
  ForEachElement(params, buffers, [&](int64_t i, float scale, float zero) {
    const float steps = buffers.at<float>(1)[i] * (1 / scale);
    // A zero point that need not be whole is added before rounding.
    const bool whole = params.scheme.vectors != ChannelScheme::kFloats;
    StoreRounded(whole ? steps : steps + zero, whole ? zero : 0,
                 LeastOf(params.type), params.type, buffers.at<void>(0), i);
  });
}

void DequantizeChannels(const ChannelQuantizeParams& params, Buffers buffers) {
  ForEachElement(params, buffers, [&](int64_t i, float scale, float zero) {
    const int32_t integer =
        params.type == IntegerType::kInt32
            ? buffers.at<int32_t>(1)[i]
            : Steps(params.type, 0)(buffers.at<uint8_t>(1)[i]);
    buffers.at<float>(0)[i] = (static_cast<float>(integer) - zero) * scale;
  });
}

[[gnu::always_inline]] inline void AddInFixedPoint(
    const QuantizedAddParams* params, const uint8_t* a, const uint8_t* b,
    int64_t count, uint8_t* out) {
  const auto [total, a_factor, b_factor, offset, shift, zero_point, least] =
      *params;
  const auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const int32_t sum = a[i] * a_factor + b[i] * b_factor + offset;
    const int32_t remainder = (sum & mask) + (sum >> 31);
    int32_t value = (sum >> shift) + (remainder > mask / 2) + zero_point;
    value = value > least ? value : least;
    out[i] = value < UINT8_MAX ? value : UINT8_MAX;
  }
}

[[gnu::noinline]] void QuantizedAdd(const QuantizedAddParams& params,
                                    Buffers buffers,
                                    decltype(&AddInFixedPoint) add) {
  ForEachPiece(buffers.threads(), params.count,
               [&](int64_t first, int64_t count) {
                 add(&params, buffers.at<uint8_t>(1) + first,
                     buffers.at<uint8_t>(2) + first, count,
                     buffers.at<uint8_t>(0) + first);
               });
}

void RoundToHalf(const int64_t& count, Buffers buffers) {
  constexpr float kLargest = 65504;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const float x = buffers.at<float>(1)[i];
    buffers.at<float>(0)[i] = std::fabs(x) > kLargest
                                  ? std::copysign(kLargest, x)
                                  : Float16::From(x).ToFloat();
  }
}

}  // namespace

WHITTLE_KERNEL(quantize, WHITTLE_UNTYPED, Quantize)
WHITTLE_KERNEL(dequantize, WHITTLE_UNTYPED, Dequantize)
WHITTLE_KERNEL(quantize_channels, WHITTLE_UNTYPED, QuantizeChannels)
WHITTLE_KERNEL(dequantize_channels, WHITTLE_UNTYPED, DequantizeChannels)
WHITTLE_KERNEL_WITH_VARIANTS(quantized_add, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, QuantizedAdd,
                             kVectorised<kCpu, AddInFixedPoint>)
WHITTLE_KERNEL(round_to_half, WHITTLE_UNTYPED, RoundToHalf)

}  // namespace whittle::kernels
