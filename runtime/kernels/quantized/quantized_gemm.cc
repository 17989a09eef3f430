#include "runtime/kernels/quantized/quantized_gemm.h"

#include <cstring>

namespace whittle::kernels {
namespace {

void PackWeights(const PackWeightsParams& params, Buffers buffers) {
  constexpr int64_t kWidth = kQuantizedPanelWidth;
  const int64_t depth = params.depth;
  const int64_t group_size = PackedWeightsSize(params.channels, depth);
  // Weights are kept as int8, so a uint8 one and its zero point both lose 128.
  const int shift = params.type == IntegerType::kUInt8 ? 128 : 0;
  const float* const biases = buffers.at<float>(4);
  std::memset(buffers.at<char>(0), 0, params.groups * group_size);
  for (int64_t index = 0; index < params.groups * params.channels; ++index) {
    const int64_t channel = index % params.channels;
    const int64_t lane = channel % kWidth;
    auto* const panel = reinterpret_cast<QuantizedPanel*>(
        buffers.at<char>(0) + index / params.channels * group_size +
        PackedWeightsSize(channel - lane, depth));
    const int32_t zero =
        RoundWithin(params.scheme.ZeroPointAt(buffers.at<void>(3), index) -
                        static_cast<float>(shift),
                    INT8_MIN, INT8_MAX);
    const uint8_t* const from = buffers.at<uint8_t>(1) + index * depth;
    int8_t* const to = reinterpret_cast<int8_t*>(panel + 1) + 4 * lane;
    int32_t sum = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < PackedDepth(depth); ++i) {
      const auto weight =
          static_cast<int8_t>(i < depth ? from[i] ^ shift : zero);
      to[(i & ~3) * kWidth + (i & 3)] = weight;
      sum += weight - zero;
    }
    panel->scales[lane] = params.scheme.ScaleAt(buffers.at<void>(2), index);
    panel->biases[lane] = biases != nullptr ? biases[index] : 0;
    panel->zero_points[lane] = zero;
    panel->sums[lane] = sum;
  }
}

}  // namespace

WHITTLE_KERNEL(pack_quantized_weights, WHITTLE_UNTYPED, PackWeights)

}  // namespace whittle::kernels
